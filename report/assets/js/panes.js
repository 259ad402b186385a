// One pane, or two side by side, each showing a view of a run. The address's fragment says which, so that the
// browser's history and bookmarks work: #view/run+view/run.
import { all, button, copyOf, html, one } from "./dom.js";
import { exportButtons } from "./export.js";
import { PlotView } from "./plots.js";
import { regrade } from "./settings.js";
import { enableArrowKeys, enableSorting } from "./tables.js";
import { showTip } from "./tooltip.js";

const MOST_SUGGESTED_RUNS = 12;

/** @type {{place: Place, element: HTMLElement, life: AbortController}[]} */
const openPanes = [];

export function sourceViews() {
  return all(document, "#views > .view");
}

function newPane() {
  const template = one(document, "#pane", HTMLTemplateElement);
  return one(document.importNode(template.content, true), ".pane", HTMLElement);
}

/** @param {HTMLElement} panel */
function runsOf(panel) {
  return panel.dataset.runs?.split(" ") ?? [];
}

/** @returns {Place[]} */
export function currentPlaces() {
  const views = sourceViews().map((view) => view.id);
  const menu = one(newPane(), ".run-choice select", HTMLSelectElement);
  const runs = [...menu.options].map((option) => option.value);
  const place = (/** @type {string} */ text) => {
    const [view, run] = text.split("/");
    return { view: views.includes(view) ? view : views[0], run: runs.includes(run) ? run : menu.value };
  };
  return views.length === 0 ? [] : location.hash.slice(1).split("+", 2).map(place);
}

/** @param {Place[]} places */
function go(places) {
  location.hash = places.map(({ view, run }) => (run ? `${view}/${run}` : view)).join("+");
  showPanes();
}

/**
 * @param {number} index of the pane
 * @param {Partial<Place>} change
 */
export function changePane(index, change) {
  go(currentPlaces().map((place, at) => (at === index ? { ...place, ...change } : place)));
}

export function toggleSplit() {
  const [first, second] = currentPlaces();
  const views = sourceViews().map((view) => view.id);
  const other = ["timeline", "model", ...views].find((view) => view !== first.view && views.includes(view));
  go(second ? [first] : [first, { ...first, view: other ?? first.view }]);
}

/** Brings the panes in line with the address. A pane that stays as it is keeps its state. */
export function showPanes() {
  const places = currentPlaces();
  const container = one(document, "#panes", HTMLElement);
  showTip(null);
  document.body.classList.toggle("split", places.length > 1);
  document.getElementById("split")?.setAttribute("aria-pressed", String(places.length > 1));
  for (const link of all(document, "nav a")) {
    link.ariaCurrent = places.some(({ view }) => link.getAttribute("href") === `#${view}`) ? "page" : null;
  }
  document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  for (const { element, life } of openPanes.splice(places.length)) {
    life.abort();
    element.remove();
  }
  places.forEach((place, index) => {
    const old = openPanes.at(index);
    if (old?.place.view === place.view && old.place.run === place.run) return;
    const focused = [".view-choice", ".run-choice select"].find((selector) =>
      old?.element.querySelector(`${selector}:focus`),
    );
    const element = buildPane(place, index);
    const life = new AbortController();
    old?.life.abort();
    if (old) old.element.replaceWith(element);
    else container.append(element);
    openPanes[index] = { place, element, life };
    activate(element, life.signal);
    if (focused) one(element, focused, HTMLElement).focus();
  });
}

/**
 * @param {Place} place
 * @param {number} index
 */
function buildPane(place, index) {
  const source = one(document, `#views > #${place.view}`, HTMLElement);
  const pane = newPane();
  pane.dataset.view = place.view;
  one(pane, "h2", HTMLElement).textContent = one(source, "h2", HTMLElement).textContent;
  const viewMenu = one(pane, ".view-choice", HTMLSelectElement);
  viewMenu.value = place.view;
  viewMenu.addEventListener("change", () => changePane(index, { view: viewMenu.value }));
  const runMenu = one(pane, ".run-choice select", HTMLSelectElement);
  runMenu.value = place.run;
  runMenu.addEventListener("change", () => changePane(index, { run: runMenu.value }));
  const runsWithPanel = all(source, ".of-run").flatMap(runsOf);
  one(pane, ".run-choice", HTMLElement).hidden = runsWithPanel.length === 0 || runMenu.length < 2;

  pane.append(copyOf(one(source, ".guide", HTMLElement)), ...panelsFor(source, place.run));
  if (place.view === "summary") pane.append(featuredCards(place.run));
  if (runsWithPanel.length > 0 && !runsWithPanel.includes(place.run)) {
    const others = [...runMenu.options]
      .filter((option) => runsWithPanel.includes(option.value))
      .slice(0, MOST_SUGGESTED_RUNS);
    const choices = others.map((option) => button(option.text, () => changePane(index, { run: option.value })));
    pane.append(html("p", { class: "notice" }, "This view has nothing on the chosen run. It covers:", ...choices));
  }
  if (place.view === "summary" && runMenu.length > 1) {
    for (const heading of all(pane, "th[data-run]"))
      heading.classList.toggle("chosen", heading.dataset.run === place.run);
  }
  return pane;
}

/**
 * Copies of a view's panels, but for those of other runs.
 * @param {HTMLElement} view
 * @param {string} run
 */
export function panelsFor(view, run) {
  const panels = all(view, ".panel")
    .filter((panel) => !panel.matches(".of-run") || runsOf(panel).includes(run))
    .map(copyOf);
  // The menu names the run already.
  if (panels.length === 1 && panels[0].matches(".of-run")) panels[0].querySelector("h3")?.remove();
  return panels;
}

/** @param {string} run */
function featuredCards(run) {
  const panels = all(document, "#views .panel").filter((panel) => runsOf(panel).includes(run));
  const copies = (/** @type {HTMLElement} */ panel) => {
    const cards = all(panel, ".featured").map(copyOf);
    for (const card of cards) card.dataset.runs = panel.dataset.runs;
    return cards;
  };
  return html("div", { class: "panel" }, ...panels.flatMap(copies));
}

/**
 * Draws the plots and adds the controls of cards that are in the document.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
function activate(root, signal) {
  regrade(root);
  for (const values of all(root, "details.values")) values.removeAttribute("open");
  for (const card of all(root, "figure.card")) {
    const [host] = all(card, ".plot");
    const view = host && new PlotView(host, one(card, "h4", HTMLElement).textContent, signal);
    one(card, "figcaption", HTMLElement).append(exportButtons(card, view));
  }
  for (const table of root.querySelectorAll("table"))
    (table.matches(".metrics") ? enableArrowKeys : enableSorting)(table);
  for (const heading of all(root, "th.chosen")) {
    const scroller = heading.closest(".scroll");
    scroller?.scrollTo(heading.offsetLeft + heading.offsetWidth - scroller.clientWidth, 0);
  }
}
