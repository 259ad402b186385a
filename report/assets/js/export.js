// Saves a card's table or plot as CSV, SVG or PNG.
import { button, html, one } from "./dom.js";
import { framed, plotPicture, pngBlob, svgBlob, tablePicture } from "./picture.js";

/**
 * @param {HTMLElement} card
 * @param {import("./plots.js").PlotView} [view] its plot, which goes before its table
 */
export function exportButtons(card, view) {
  const title = one(card, "h4", HTMLElement).textContent;
  const stem =
    title
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "table";
  const table = () => one(card, "table", HTMLTableElement);
  const rows = () => (view ? view.plot.rows(view.option) : tableRows(table()));
  const picture = () =>
    framed(view ? plotPicture(one(view.canvas, "svg", SVGSVGElement)) : tablePicture(table()), title, card);
  const actions = {
    CSV: () => save(`${stem}.csv`, new Blob([csvText(rows())], { type: "text/csv" })),
    SVG: () => save(`${stem}.svg`, svgBlob(picture())),
    PNG: async () => save(`${stem}.png`, await pngBlob(picture())),
  };
  const buttons = Object.entries(actions).map(([format, action]) =>
    button(format, action, { title: `Save as ${format}` }),
  );
  return html("div", { class: "exports" }, ...buttons);
}

/**
 * @param {string} name
 * @param {Blob} blob
 */
function save(name, blob) {
  const address = URL.createObjectURL(blob);
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/**
 * Text that a spreadsheet might run as a formula gets an apostrophe, as in src/spreadsheet.rs.
 * @param {Rows} rows
 */
function csvText(rows) {
  const field = (/** @type {Rows[0][0]} */ value) => {
    if (typeof value !== "string") return String(value ?? "");
    const text = /^([\t\r\n]|\s*[=+\-@])/.test(value) ? `'${value}` : value;
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(field).join(",")}\n`).join("");
}

/**
 * @param {HTMLTableElement} table
 * @returns {Rows}
 */
function tableRows(table) {
  const content = (/** @type {HTMLElement} */ cell) => {
    const { value, key, metric } = cell.dataset;
    if (value) return Number(value);
    if (cell.matches(".metrics td, td.unknown")) return null;
    return key ?? metric ?? (cell.querySelector("small") ?? cell).textContent;
  };
  return [...table.rows].map((row) => [...row.cells].map(content));
}
