// Sorting tables of records, and walking tables of metrics with the keyboard.
import { all, button, enclosing } from "./dom.js";

/** @type {Record<string, Span | undefined>} */
const ARROW_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @param {HTMLTableElement} table */
export function enableSorting(table) {
  if (table.tBodies[0].rows.length < 3) return;
  const headings = all(table, "thead th");
  headings.forEach((heading, column) => {
    const sort = () => {
      const wasDescending = heading.ariaSort ? heading.ariaSort === "descending" : heading.matches(".text");
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", wasDescending ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows];
      rows.sort((a, b) => (wasDescending ? 1 : -1) * compareCells(a.cells[column], b.cells[column]));
      table.tBodies[0].append(...rows);
    };
    heading.replaceChildren(button(heading.textContent, sort, { title: "Sort" }));
  });
}

/**
 * @param {HTMLElement} a
 * @param {HTMLElement} b
 */
function compareCells(a, b) {
  if (a.dataset.value ?? b.dataset.value)
    return Number(a.dataset.value ?? -Infinity) - Number(b.dataset.value ?? -Infinity);
  return wholeText(a).localeCompare(wholeText(b), "en", { numeric: true });
}

/**
 * A cell's text, and of an abbreviated name the whole.
 * @param {HTMLElement} cell
 */
export function wholeText(cell) {
  return (cell.querySelector(".name code") ?? cell).textContent;
}

/**
 * The table is one stop for Tab; arrows move within it, and Enter acts as a click.
 * @param {HTMLTableElement} table
 */
export function enableArrowKeys(table) {
  const cells = all(table, "tbody :is(td, th)");
  for (const part of [...cells, ...all(table, "a")]) part.tabIndex = part === cells[1] ? 0 : -1;
  table.addEventListener("keydown", (event) => {
    const cell = enclosing(event.target, "td, th");
    if (!(cell instanceof HTMLTableCellElement && cell.parentElement instanceof HTMLTableRowElement)) return;
    const step = ARROW_STEPS[event.key];
    if (!step && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    if (!step) return cell.click();
    const next = table.tBodies[0].rows[cell.parentElement.sectionRowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
    if (!next) return;
    for (const other of cells) other.tabIndex = other === next ? 0 : -1;
    next.focus();
  });
}
