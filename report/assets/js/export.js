// Saves a card's table or plot as CSV, SVG or PNG.
import { all, button, html, one } from "./dom.js";
import { framed, plotPicture, pngBlob, svgBlob, tablePicture } from "./picture.js";
import { provenanceLines, provenanceOf, withProvenance } from "./provenance.js";
import { wholeText } from "./tables.js";

/**
 * @param {HTMLElement} card
 * @param {import("./plots.js").PlotView} [view] its plot, which goes before its table
 */
export function exportButtons(card, view) {
  const title = one(card, "h4", HTMLElement).textContent;
  const provenance = () => provenanceOf(card, !view);
  const table = () => one(card, "table", HTMLTableElement);
  const fileName = (/** @type {string} */ ending) => `${fileStem(title, provenance())}.${ending}`;
  const rows = () => {
    const own = view ? view.plot.rows(view.option) : tableRows(table());
    return withProvenance(own, provenance(), !view && table().matches(".metrics"));
  };
  const picture = () => {
    const content = view ? plotPicture(one(view.canvas, "svg", SVGSVGElement)) : tablePicture(table());
    const caption = all(card, "figcaption p").map((text) => text.textContent);
    return framed(content, title, [...provenanceLines(provenance()), ...(view?.settings() ?? []), ...caption], card);
  };
  const actions = {
    CSV: () => save(fileName("csv"), new Blob([csvText(rows())], { type: "text/csv" })),
    SVG: () => save(fileName("svg"), svgBlob(picture())),
    PNG: async () => save(fileName("png"), await pngBlob(picture())),
  };
  const buttons = Object.entries(actions).map(([format, action]) =>
    button(format, action, { title: `Save as ${format}` }),
  );
  return html("div", { class: "exports" }, ...buttons);
}

/**
 * Such as `stencil-8-mpi-calls`, so that the files of two runs do not replace each other.
 * @param {string} title
 * @param {Provenance} provenance
 */
function fileStem(title, { runs, subject }) {
  const words = `${(runs.length === 1 ? runs[0] : subject).slice(0, 60)} ${title}`.toLowerCase().match(/[a-z0-9]+/g);
  return words?.join("-") ?? "table";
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
    return key ?? metric ?? cell.querySelector("small")?.textContent ?? wholeText(cell);
  };
  return [...table.rows].map((row) => [...row.cells].map(content));
}
