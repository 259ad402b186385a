// The x axis that all plots over time share.
import { formatSpan, formatTicks } from "./format.js";
import { clamp, linearScale, ticksAround } from "./scales.js";

/**
 * @param {string} key
 * @param {Span} extent
 * @returns {Zoomable}
 */
export function timeZoom(key, extent) {
  return { key, extent, least: (extent[1] - extent[0]) / 64, describe: formatSpan };
}

/**
 * The same for every plot over time, so that they line up.
 * @param {import("./frame.js").Frame} frame
 */
export function timeMargins(frame) {
  return { left: frame.width < 520 ? 74 : 92, right: frame.width - 4 };
}

/**
 * @param {import("./frame.js").Frame} frame
 * @param {number} height
 * @param {Span} range
 */
export function timeBox(frame, height, range) {
  const box = { ...timeMargins(frame), top: frame.top, bottom: frame.top + height };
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
