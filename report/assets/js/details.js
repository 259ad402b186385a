// The Metric Details dialog: an entry of the glossary, with a reading of the value that was clicked.
import { all, copyOf, html, one } from "./dom.js";
import { GRADES, thresholds } from "./settings.js";

/**
 * @param {string} metric
 * @param {HTMLElement | null} cell the value that was clicked, if one was
 */
export function showDetails(metric, cell) {
  const original = document.getElementById(`metric-${metric}`);
  if (!original) return;
  const entry = copyOf(original);
  if (cell) one(entry, "h5", HTMLElement).after(reading(cell, entry));
  for (const advice of all(entry, ".advice")) advice.setAttribute("open", "");
  const query = document.querySelector(`#views details[data-query="${entry.dataset.query}"] pre`);
  if (query) entry.append(html("details", {}, html("summary", {}, "The SQL behind it"), copyOf(query)));
  const dialog = one(document, "#details", HTMLDialogElement);
  one(dialog, "div", HTMLElement).replaceChildren(entry);
  if (dialog.open) one(dialog, "button", HTMLElement).focus();
  else dialog.showModal();
}

/**
 * The metric of a cell in a table or of a tile.
 * @param {HTMLElement} cell
 */
export function metricOf(cell) {
  const heading = cell.closest(".metrics") ? cell.parentElement?.querySelector("th") : columnHeading(cell);
  return cell.dataset.metric ?? heading?.dataset.metric;
}

/** @param {HTMLElement} cell */
function columnHeading(cell) {
  return cell instanceof HTMLTableCellElement ? cell.closest("table")?.rows[0].cells[cell.cellIndex] : undefined;
}

/**
 * @param {HTMLElement} cell
 * @param {HTMLElement} entry
 */
function reading(cell, entry) {
  const grade = GRADES.find((name) => cell.classList.contains(name));
  const owner = columnHeading(cell)?.querySelector("small") ?? cell.closest("tr")?.cells[0];
  const footnotes = all(cell.closest(".card") ?? cell, ".footnotes li");
  const notes = (cell.querySelector("sup")?.textContent.match(/\d+/g) ?? []).map(
    (number) => footnotes[Number(number) - 1].textContent,
  );
  const sentences = grade ? [judgement(Number(cell.dataset.value), grade, entry), ...notes] : notes;
  return html(
    "div",
    { class: `reading ${grade ?? ""}` },
    html("p", {}, html("strong", {}, cell.firstChild?.textContent ?? ""), owner?.textContent ?? ""),
    ...sentences.map((text) => html("p", {}, text)),
  );
}

/**
 * @param {number} value
 * @param {string} grade
 * @param {HTMLElement} entry
 */
function judgement(value, grade, entry) {
  const percent = (/** @type {number} */ fraction) => `${Number((fraction * 100).toFixed(2))} %`;
  const above = entry.querySelector(".above");
  if (value >= 1.00005 && above) return above.textContent;
  if (grade === "critical") return `Critical: below ${percent(thresholds.critical)}. Look into this first.`;
  if (grade === "attention")
    return `Needs attention: below ${percent(thresholds.attention)}. There is time to gain here.`;
  return `Good: ${percent(thresholds.attention)} or more. Look at lower factors first.`;
}
