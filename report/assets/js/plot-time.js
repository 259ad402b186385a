// The time profile and the efficiency over time.
import { formatSpan } from "./format.js";
import { Frame } from "./frame.js";
import { fillMark, lineMark, linePath } from "./marks.js";
import { activityColour, seriesColour } from "./palette.js";
import { extentOf, ticksAround } from "./scales.js";
import { binAt, timeBox, timeZoom } from "./time-axis.js";
import { valueLines } from "./tooltip.js";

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
      const lines = valueLines(items, series, at, "share");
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
      const lines = valueLines(items, series, at, "efficiency");
      return { title: formatSpan(windows[at]), lines };
    };
    return frame.finish({ ...box, tip });
  };
  return { draw, rows: () => spanRows(windows, series), zoom: timeZoom(zoom, span) };
}
