// Starts the page, and routes its clicks.
import { metricOf, showDetails } from "./details.js";
import { all, enclosing, one } from "./dom.js";
import { changePane, showPanes, toggleSplit } from "./panes.js";
import { enablePrinting } from "./print.js";
import { applyTheme, enableThemeButton, enableThresholds } from "./settings.js";

/** @param {MouseEvent} event */
function routeClick(event) {
  const dialog = one(document, "#details", HTMLDialogElement);
  const target = enclosing(event.target, "a[href^='#']")?.getAttribute("href")?.slice(1);
  const cell = enclosing(event.target, "td:not(.absent), .metrics th, .tiles dd");
  const metric = cell && metricOf(cell);
  if (target) event.preventDefault();
  if (event.target === dialog) {
    dialog.close();
  } else if (target?.startsWith("metric-")) {
    showDetails(target.slice("metric-".length), null);
  } else if (target) {
    dialog.close();
    const index = Math.max(
      0,
      all(document, ".pane").findIndex((pane) => pane === enclosing(event.target, ".pane")),
    );
    changePane(index, { view: target });
    scrollTo(0, 0);
    all(document, ".pane h2")[index].focus({ preventScroll: true });
  } else if (metric) {
    showDetails(metric, cell.matches("th") ? null : cell);
  }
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
