// The time profile and the efficiency over time, on the time axis that they share with the timeline.
import { formatSpan, formatTicks, formatValue } from "./format.js";
import { Frame, fillMark, lineMark, linePath } from "./frame.js";
import { activityColour, seriesColour } from "./palette.js";
import { clamp, extentOf, linearScale, ticksAround } from "./scales.js";

/**
 * @param {string} key
 * @param {Span} extent
 * @returns {Zoomable}
 */
export function timeZoom(key, extent) {
  return { key, extent, least: (extent[1] - extent[0]) / 64, describe: formatSpan };
}

/**
 * The same margins for every plot over time, so that they line up.
 * @param {Frame} frame
 * @param {number} height
 * @param {Span} range
 */
export function timeBox(frame, height, range) {
  const box = {
    left: frame.width < 520 ? 74 : 92,
    right: frame.width - 4,
    top: frame.top,
    bottom: frame.top + height,
  };
  const scale = linearScale(range, [box.left, box.right]);
  const ticks = ticksAround(range, (box.right - box.left) / 90, 1).filter(
    (tick) => tick >= range[0] && tick <= range[1],
  );
  frame.xAxis(
    box,
    formatTicks(ticks, "ns").map((text, at) => [text, scale(ticks[at])]),
  );
  const x = (/** @type {number} */ time) => clamp(scale(time), box.left, box.right);
  return { box, x, timeAt: linearScale([box.left, box.right], range) };
}

/**
 * @param {number[]} edges
 * @param {number} time
 */
export function binAt(edges, time) {
  const next = edges.findIndex((edge) => edge > time);
  return next < 0 ? edges.length - 2 : Math.max(0, next - 1);
}

/**
 * @param {Span[]} spans
 * @param {Curve[]} series
 * @returns {Rows}
 */
function spanRows(spans, series) {
  const header = ["start_ns", "end_ns", ...series.map((curve) => curve.name)];
  return [header, ...spans.map((span, at) => [...span, ...series.map((curve) => curve.values[at])])];
}

/**
 * @param {ProfileChart} chart
 * @returns {Plot}
 */
export function profilePlot({ zoom, edges, series }) {
  const spans = edges.slice(1).map((end, at) => /** @type {Span} */ ([edges[at], end]));
  const items = series.map(({ name }, index) => ({ name, colour: activityColour(name, index) }));
  const draw = (/** @type {Viewport} */ { width, range }) => {
    const frame = new Frame(width);
    frame.legend(items);
    const { box, x, timeAt } = timeBox(frame, 130, range);
    const y = frame.yAxis(box, [0, 0.5, 1], "share");
    const bases = spans.map(() => 0);
    const outline = () =>
      spans.flatMap((span, at) => span.map((time) => /** @type {Span} */ ([x(time), y(Math.min(1, bases[at]))])));
    series.forEach((curve, index) => {
      const below = outline().reverse();
      curve.values.forEach((share, at) => (bases[at] += share ?? 0));
      frame.add(fillMark(linePath([...outline(), ...below]), items[index].colour, curve.name));
    });
    const tip = (/** @type {number} */ pixel) => {
      const at = binAt(edges, timeAt(pixel));
      const lines = items.map(({ name, colour }, index) => ({
        label: name,
        colour,
        value: formatValue(series[index].values[at], "share"),
      }));
      return { title: formatSpan(spans[at]), lines: lines.filter((_, index) => series[index].values[at]) };
    };
    return frame.finish({ ...box, tip });
  };
  return { draw, rows: () => spanRows(spans, series), zoom: timeZoom(zoom, extentOf(edges)) };
}

/**
 * @param {WindowsChart} chart
 * @returns {Plot}
 */
export function windowsPlot({ zoom, span, windows, series }) {
  const items = series.map(({ name }, index) => ({ name, colour: seriesColour(index) }));
  const [, highest] = extentOf(series.flatMap((curve) => curve.values));
  const draw = (/** @type {Viewport} */ { width, range }) => {
    const frame = new Frame(width);
    frame.legend(items);
    const { box, x, timeAt } = timeBox(frame, 150, range);
    const y = frame.yAxis(box, ticksAround([0, Math.max(1, highest)], 5), "efficiency");
    for (const [index, { name, values }] of [...series.entries()].reverse()) {
      const steps = windows.flatMap((ends, at) => {
        const value = values[at];
        const hidden = value === null || ends[1] <= range[0] || ends[0] >= range[1];
        return hidden ? [null] : ends.map((time) => /** @type {Span} */ ([x(time), y(value)]));
      });
      frame.add(lineMark(linePath(steps), items[index].colour, name, index === 0 ? "" : "thin"));
    }
    const tip = (/** @type {number} */ pixel) => {
      const at = windows.findIndex(([start, end]) => start <= timeAt(pixel) && timeAt(pixel) <= end);
      if (at < 0) return null;
      const lines = items.map(({ name, colour }, index) => ({
        label: name,
        colour,
        value: formatValue(series[index].values[at], "efficiency"),
      }));
      return { title: formatSpan(windows[at]), lines };
    };
    return frame.finish({ ...box, tip });
  };
  return { draw, rows: () => spanRows(windows, series), zoom: timeZoom(zoom, span) };
}
