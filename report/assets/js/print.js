// Lays out every view for paper, for the run that is chosen.
import { all, copyOf, html, one } from "./dom.js";
import { currentPlaces, panelsFor, sourceViews } from "./panes.js";
import { PlotView } from "./plots.js";
import { regrade } from "./settings.js";

const RUNS_PER_PRINTED_TABLE = 6;

export function enablePrinting() {
  const paper = one(document, "#paper", HTMLElement);
  one(document, "#print", HTMLElement).addEventListener("click", () => print());
  addEventListener("beforeprint", () => {
    const life = new AbortController();
    paper.replaceChildren(...sourceViews().flatMap((view) => printedView(view, currentPlaces()[0].run)));
    for (const table of all(paper, "table.metrics")) table.replaceWith(...narrowTables(table));
    for (const notes of all(paper, "details:has(> .footnotes)")) notes.setAttribute("open", "");
    regrade(paper);
    for (const table of all(paper, "table")) shrinkToFit(table);
    for (const host of all(paper, ".plot")) new PlotView(host, "Plot", life.signal);
    // The drawings scale with the page; drawing again while it is laid out would only disturb it.
    life.abort();
  });
  addEventListener("afterprint", () => paper.replaceChildren());
}

/**
 * @param {HTMLElement} view
 * @param {string} run
 */
function printedView(view, run) {
  const panels = panelsFor(view, run);
  const heading = copyOf(one(view, "h2", HTMLElement));
  const runName = all(view, ".of-run")
    .find((panel) => panel.dataset.runs === run)
    ?.querySelector("h3");
  if (runName && panels.length === 1) heading.append(`: ${runName.textContent}`);
  return panels.length === 0
    ? []
    : [html("section", { class: "view" }, heading, copyOf(one(view, ".guide", HTMLElement)), ...panels)];
}

/**
 * Paper cannot scroll, and smaller letters read better than broken words.
 * @param {HTMLElement} table
 */
function shrinkToFit(table) {
  const room = table.parentElement?.clientWidth ?? 0;
  if (room > 0 && table.offsetWidth > room) table.style.zoom = String(room / table.offsetWidth);
}

/**
 * A table of many runs, cut into tables that fit the page.
 * @param {HTMLElement} table
 */
function narrowTables(table) {
  const runs = all(table, "th[data-run]").length;
  return Array.from({ length: Math.ceil(runs / RUNS_PER_PRINTED_TABLE) }, (_, part) => {
    const copy = copyOf(table);
    for (const row of all(copy, "tr")) {
      const [name, ...cells] = row.children;
      row.replaceChildren(name, ...cells.slice(part * RUNS_PER_PRINTED_TABLE, (part + 1) * RUNS_PER_PRINTED_TABLE));
    }
    return copy;
  });
}
