// One trend's axes, medians and range of repeats, drawn by uPlot.
import { html, svg } from "./dom.js";
import { formatTicks } from "./format.js";

/** A finished image cannot follow the theme, so its colours suit light and dark pages alike. */
export const TREND_COLOUR = "#3b7fd9";
const TREND_BAND = "rgb(59 127 217 / 20%)";
const TREND_TEXT = "#758194";
const TREND_GRID = "rgb(128 140 160 / 22%)";
/** Pixels of the image to one of the page, at least, so that it stays sharp in print and in a PNG. */
const TREND_SHARPNESS = 2;
const TREND_AXIS_WIDTH = 62;
const TREND_AXIS_HEIGHT = 24;

/**
 * The trend as an image that fills `outer`, and the box of its data.
 * @param {TrendLine} trend
 * @param {string[]} times
 * @param {Span} range of the points
 * @param {Box} outer
 */
export function trendImage(trend, times, range, outer) {
  const width = Math.floor(outer.right - outer.left);
  const height = outer.bottom - outer.top;
  const scale = Math.max(1, TREND_SHARPNESS / uPlot.pxRatio);
  const orMedians = (/** @type {Values} */ ends) => (ends.length > 0 ? ends : trend.values);
  /** @type {uPlot.AlignedData} */
  const data = [[...times.keys()], orMedians(trend.high), orMedians(trend.low), trend.values];
  const options = { width: width * scale, height: height * scale, ...trendOptions(trend, times, range, scale) };
  const plot = new uPlot(options, data, html("div"));
  // uPlot would otherwise draw in a later task.
  plot.batch(() => {});
  const href = plot.ctx.canvas.toDataURL();
  const [left, top, across, down] = [plot.bbox.left, plot.bbox.top, plot.bbox.width, plot.bbox.height].map(
    (pixels) => pixels / scale / uPlot.pxRatio,
  );
  plot.destroy();
  return {
    image: svg("image", { href, x: outer.left, y: outer.top, width, height }),
    box: {
      left: outer.left + left,
      right: outer.left + left + across,
      top: outer.top + top,
      bottom: outer.top + top + down,
    },
  };
}

/**
 * @param {TrendLine} trend
 * @param {string[]} times
 * @param {Span} range
 * @param {number} scale of all sizes
 * @returns {Omit<uPlot.Options, "width" | "height">}
 */
function trendOptions(trend, times, range, scale) {
  const font = `${11 * scale}px ${getComputedStyle(document.body).fontFamily}`;
  const rule = { stroke: TREND_GRID, width: scale };
  const axis = { font, stroke: TREND_TEXT, gap: 4 * scale, grid: rule, ticks: { ...rule, size: 4 * scale } };
  const unseen = { width: 0, spanGaps: true, points: { show: false } };
  const points = { size: 6 * scale, space: 9 * scale, width: 0, fill: TREND_COLOUR };
  return {
    cursor: { show: false },
    legend: { show: false },
    padding: [8 * scale, 28 * scale, 0, 0],
    scales: { x: { time: false, range }, y: { range: (_, low, high) => trendRange(trend, low, high) } },
    axes: [
      {
        ...axis,
        size: TREND_AXIS_HEIGHT * scale,
        space: 90 * scale,
        grid: { show: false },
        incrs: [0, 1, 2, 3, 4, 5].flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power)),
        values: (_, ticks) => ticks.map((point) => times[point]?.slice(0, 10) ?? ""),
      },
      {
        ...axis,
        size: TREND_AXIS_WIDTH * scale,
        space: 28 * scale,
        values: (_, ticks) => formatTicks(ticks, trend.unit),
      },
    ],
    series: [{}, unseen, unseen, { stroke: TREND_COLOUR, width: 1.4 * scale, spanGaps: true, points }],
    bands: [{ series: [1, 2], fill: TREND_BAND }],
  };
}

/**
 * Without a margin, the least noise would fill the plot.
 * @param {TrendLine} trend
 * @param {number | null} low
 * @param {number | null} high
 * @returns {Span}
 */
function trendRange({ unit }, low, high) {
  if (low === null || high === null) return [0, 1];
  const margin = Math.max(Math.abs(high) * 0.01, (high - low) * 0.1) || 1;
  const ceiling = unit === "efficiency" && high <= 1 ? 1 : Infinity;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, Math.min(ceiling, high + margin)];
}
