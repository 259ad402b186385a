// Brings a plot to life: its controls, its tooltip, and redrawing on zoom and resize.
import { all, button, enclosing, html } from "./dom.js";
import { columnsPlot } from "./plot-columns.js";
import { lengthsPlot } from "./plot-lengths.js";
import { linesPlot } from "./plot-lines.js";
import { matrixPlot } from "./plot-matrix.js";
import { scatterPlot } from "./plot-scatter.js";
import { profilePlot, windowsPlot } from "./plot-time.js";
import { timelinePlot } from "./plot-timeline.js";
import { trendsPlot } from "./plot-trends.js";
import { clamp, linearScale } from "./scales.js";
import { showTip } from "./tooltip.js";
import { ZOOM_ACTIONS, adjustZoom, rangeOf, zoomEvents, zoomTo } from "./zoom.js";

const LEAST_DRAG = 5;

/**
 * The option last chosen for each type of chart, so that it holds when the run changes.
 * @type {Map<string, string>}
 */
const chosenOptions = new Map();

/**
 * @param {Chart} chart
 * @returns {Plot}
 */
function plotOf(chart) {
  switch (chart.type) {
    case "lines":
      return linesPlot(chart);
    case "columns":
      return columnsPlot(chart);
    case "matrix":
      return matrixPlot(chart);
    case "timeline":
      return timelinePlot(chart);
    case "profile":
      return profilePlot(chart);
    case "windows":
      return windowsPlot(chart);
    case "scatter":
      return scatterPlot(chart);
    case "lengths":
      return lengthsPlot(chart);
    case "trends":
      return trendsPlot(chart);
  }
}

export class PlotView {
  /**
   * @param {HTMLElement} host holds the chart's JSON, and is in the document
   * @param {string} title
   * @param {AbortSignal} signal ends its life
   */
  constructor(host, title, signal) {
    /** @type {Chart} */
    const chart = JSON.parse(host.textContent);
    this.type = chart.type;
    this.title = title;
    this.plot = plotOf(chart);
    this.option = Math.max(0, this.plot.options?.indexOf(chosenOptions.get(chart.type) ?? "") ?? 0);
    this.width = 0;
    /** @type {Area[]} */
    this.areas = [];
    this.canvas = html("div", { class: "canvas" });
    this.rangeText = html("output");
    const options = this.plot.options ?? [];
    this.optionButtons =
      options.length > 1 ? options.map((name, index) => button(name, () => this.choose(name, index))) : [];
    this.controls = html("div", { class: "controls" }, ...this.optionButtons);
    host.replaceChildren(this.controls, this.canvas);
    this.followPointer();
    if (this.plot.zoom) this.enableZoom(this.plot.zoom, signal);
    this.draw();
    // Drawing changes the height, which an observer must not do to what it observes.
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => this.canvas.clientWidth !== this.width && this.draw()),
    );
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /**
   * @param {string} name
   * @param {number} index
   */
  choose(name, index) {
    chosenOptions.set(this.type, name);
    this.option = index;
    this.draw();
  }

  draw() {
    const { zoom } = this.plot;
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    const range = zoom ? rangeOf(zoom) : /** @type {Span} */ ([0, 1]);
    const { root, areas } = this.plot.draw({ width: Math.max(260, this.width), option: this.option, range });
    root.setAttribute("aria-label", this.title);
    this.areas = areas;
    this.canvas.replaceChildren(root);
    this.rangeText.value = zoom?.describe(range) ?? "";
    this.optionButtons.forEach((choice, index) => choice.setAttribute("aria-pressed", String(index === this.option)));
  }

  /** How it is drawn now, if it can be drawn otherwise. */
  settings() {
    const { options = [], zoom } = this.plot;
    const isZoomed = zoom && rangeOf(zoom).some((end, side) => end !== zoom.extent[side]);
    return [
      ...(options.length > 1 ? [`${options[this.option]}.`] : []),
      ...(isZoomed ? [`Zoomed to ${this.rangeText.value}.`] : []),
    ];
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - bounds.left, event.clientY - bounds.top];
    return {
      x,
      y,
      area: this.areas.find((area) => x >= area.left && x < area.right && y >= area.top && y < area.bottom),
    };
  }

  followPointer() {
    const singleOut = (/** @type {string | undefined} */ series) => {
      for (const mark of all(this.canvas, "[data-series]"))
        mark.classList.toggle("dimmed", series !== undefined && mark.dataset.series !== series);
    };
    this.canvas.addEventListener("pointermove", (event) => {
      const { x, y, area } = this.locate(event);
      showTip(area && event.buttons === 0 ? area.tip(x, y) : null, event);
      singleOut(enclosing(event.target, ".legend")?.dataset.series);
    });
    this.canvas.addEventListener("pointerleave", () => {
      showTip(null);
      singleOut(undefined);
    });
  }

  /**
   * @param {Zoomable} zoom
   * @param {AbortSignal} signal
   */
  enableZoom(zoom, signal) {
    const { canvas } = this;
    const buttons = ZOOM_ACTIONS.map(({ sign, name, keys, apply }) =>
      button(sign, () => apply(zoom), { "aria-label": name, title: `${name} (${keys[0]})` }),
    );
    // One set of buttons serves all plots of a panel.
    if (!canvas.closest(".panel")?.querySelector(".zoom")) {
      this.controls.append(html("div", { class: "zoom" }, this.rangeText, ...buttons));
    }
    canvas.tabIndex = 0;
    zoomEvents.addEventListener(zoom.key, () => this.draw(), { signal });
    canvas.addEventListener("dblclick", () => zoomTo(zoom, zoom.extent));
    canvas.addEventListener("pointerdown", (event) => this.brush(zoom, event));
    canvas.addEventListener("keydown", (event) => {
      const action = ZOOM_ACTIONS.find(({ keys }) => keys.includes(event.key));
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action.apply(zoom);
    });
    const onWheel = (/** @type {WheelEvent} */ event) => {
      const { x, area } = this.locate(event);
      if (!area || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      adjustZoom(zoom, event.deltaY < 0 ? 0.8 : 1.25, 0, (x - area.left) / (area.right - area.left));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  /**
   * Zooms to the stretch that the pointer is dragged across.
   * @param {Zoomable} zoom
   * @param {PointerEvent} press
   */
  brush(zoom, press) {
    const { x: start, area } = this.locate(press);
    if (!area || press.button !== 0) return;
    const shade = html("div", { class: "brush", style: `top:${area.top}px;height:${area.bottom - area.top}px` });
    const drag = new AbortController();
    const stretch = (/** @type {PointerEvent} */ event) =>
      [start, clamp(this.locate(event).x, area.left, area.right)].sort((a, b) => a - b);
    const onMove = (/** @type {PointerEvent} */ event) => {
      const [left, right] = stretch(event);
      Object.assign(shade.style, { left: `${left}px`, width: `${right - left}px` });
      this.canvas.append(shade);
    };
    const onEnd = (/** @type {PointerEvent} */ event) => {
      drag.abort();
      shade.remove();
      const [left, right] = stretch(event);
      const valueAt = linearScale([area.left, area.right], rangeOf(zoom));
      if (event.type === "pointerup" && right - left >= LEAST_DRAG) zoomTo(zoom, [valueAt(left), valueAt(right)]);
    };
    addEventListener("pointermove", onMove, { signal: drag.signal });
    addEventListener("pointerup", onEnd, { signal: drag.signal });
    addEventListener("pointercancel", onEnd, { signal: drag.signal });
  }
}
