// Starts the page, and routes its clicks.
import { metricOf, showDetails } from "./details.js";
import { all, enclosing, one } from "./dom.js";
import { showEvidence } from "./evidence.js";
import { changePane, showPanes, toggleSplit } from "./panes.js";
import { enablePrinting } from "./print.js";
import { applyTheme, enableThemeButton, enableThresholds } from "./settings.js";

/** @param {MouseEvent} event */
function routeClick(event) {
  const dialog = one(document, "#details", HTMLDialogElement);
  const link = enclosing(event.target, "a[href^='#']");
  const cell = enclosing(event.target, "td:not(.absent), .metrics th, .tiles dd");
  const metric = cell && metricOf(cell);
  if (event.target === dialog) {
    dialog.close();
  } else if (link) {
    event.preventDefault();
    follow(link, dialog);
  } else if (metric) {
    showDetails(metric, cell.matches("th") ? null : cell);
  }
}

/**
 * Opens a metric's details, or a view in the link's own pane.
 * @param {HTMLElement} link
 * @param {HTMLDialogElement} dialog
 */
function follow(link, dialog) {
  const target = link.getAttribute("href")?.slice(1) ?? "";
  if (target.startsWith("metric-")) return showDetails(target.slice("metric-".length), null);
  dialog.close();
  const index = Math.max(
    0,
    all(document, ".pane").findIndex((pane) => pane.contains(link)),
  );
  changePane(index, { view: target });
  scrollTo(0, 0);
  const pane = all(document, ".pane")[index];
  one(pane, "h2", HTMLElement).focus({ preventScroll: true });
  showEvidence(pane, link.dataset);
}

document.documentElement.classList.add("js");
applyTheme();

addEventListener("DOMContentLoaded", () => {
  enableThemeButton();
  enableThresholds();
  enablePrinting();
  document.getElementById("split")?.addEventListener("click", toggleSplit);
  document.addEventListener("click", routeClick);
  addEventListener("hashchange", showPanes);
  showPanes();
});
