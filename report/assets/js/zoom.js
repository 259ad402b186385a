// The zoomed part of an x axis. Plots with the same key share it.
import { clamp } from "./scales.js";

/** @type {Map<string, Span>} */
const zoomedRanges = new Map();

/** Sends an event named by the key whenever its range changes. */
export const zoomEvents = new EventTarget();

/** @param {Zoomable} zoom */
export function rangeOf(zoom) {
  return zoomedRanges.get(zoom.key) ?? zoom.extent;
}

/**
 * Shows the nearest range that lies within the data.
 * @param {Zoomable} zoom
 * @param {Span} range
 */
export function zoomTo(zoom, [from, to]) {
  const [first, last] = zoom.extent;
  const length = Math.min(last - first, Math.max(zoom.least, to - from));
  const start = clamp((from + to - length) / 2, first, last - length);
  zoomedRanges.set(zoom.key, [start, start + length]);
  zoomEvents.dispatchEvent(new Event(zoom.key));
}

/**
 * @param {Zoomable} zoom
 * @param {number} factor by which the range grows
 * @param {number} shift in lengths of the range
 * @param {number} [pivot] the fraction of the range that stays in place
 */
export function adjustZoom(zoom, factor, shift, pivot = 0.5) {
  const [from, to] = rangeOf(zoom);
  const length = to - from;
  const start = from + length * (shift + pivot * (1 - factor));
  zoomTo(zoom, [start, start + length * factor]);
}

/** @type {{sign: string, name: string, keys: string[], apply: (zoom: Zoomable) => void}[]} */
export const ZOOM_ACTIONS = [
  { sign: "←", name: "Earlier", keys: ["ArrowLeft"], apply: (zoom) => adjustZoom(zoom, 1, -0.25) },
  { sign: "→", name: "Later", keys: ["ArrowRight"], apply: (zoom) => adjustZoom(zoom, 1, 0.25) },
  { sign: "+", name: "Zoom in", keys: ["+", "="], apply: (zoom) => adjustZoom(zoom, 0.5, 0) },
  { sign: "−", name: "Zoom out", keys: ["-"], apply: (zoom) => adjustZoom(zoom, 2, 0) },
  { sign: "All", name: "Show all", keys: ["0", "Escape"], apply: (zoom) => zoomTo(zoom, zoom.extent) },
];
