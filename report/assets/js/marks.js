// The texts and shapes that plots are drawn with.
import { svg } from "./dom.js";

/** Circle, square, triangle and diamond around the origin, so that curves differ by more than colour. */
const SHAPES = [
  "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0 -7.2 0",
  "m-3.2 -3.2h6.4v6.4h-6.4z",
  "m0 -4.5l4.2 7.5h-8.4z",
  "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z",
];

const ruler = document.createElement("canvas").getContext("2d");

/**
 * @param {string} text
 * @param {number} [size]
 */
export function textWidth(text, size = 11) {
  if (!ruler) return text.length * size * 0.6;
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/**
 * Cuts the middle, because names tend to differ at their ends.
 * @param {string} text
 * @param {number} length
 */
export function clipped(text, length) {
  const characters = [...text];
  if (characters.length <= length) return text;
  const head = Math.floor((length - 1) / 2);
  return `${characters.slice(0, head).join("")}…${characters.slice(head + 1 - length).join("")}`;
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {"start" | "middle" | "end"} anchor
 */
export function label(text, x, y, anchor, kind = "") {
  return svg("text", { x: x.toFixed(1), y: y.toFixed(1), "text-anchor": anchor, class: kind }, text);
}

/**
 * @param {number} shape
 * @param {number} x
 * @param {number} y
 */
export function markerPath(shape, x, y) {
  return `M${x.toFixed(1)} ${y.toFixed(1)}${SHAPES[shape % SHAPES.length]}`;
}

/** @param {Box} box */
export function boxPath({ left, right, top, bottom }) {
  return `M${left.toFixed(1)} ${top.toFixed(1)}H${right.toFixed(1)}V${bottom.toFixed(1)}H${left.toFixed(1)}z`;
}

/**
 * A line through points, broken where one is missing.
 * @param {(Span | null)[]} points
 */
export function linePath(points) {
  const step = (/** @type {Span | null} */ point, /** @type {number} */ index) =>
    point ? `${points[index - 1] ? "L" : "M"}${point[0].toFixed(1)} ${point[1].toFixed(1)}` : "";
  return points.map(step).join("");
}

/**
 * @param {string} path
 * @param {string} colour
 * @param {string} [series] the legend entry that singles it out
 */
export function fillMark(path, colour, series) {
  return svg("path", { d: path, style: `fill:${colour}`, ...(series === undefined ? {} : { "data-series": series }) });
}

/**
 * @param {string} path
 * @param {string} colour
 * @param {string} series
 */
export function lineMark(path, colour, series, kind = "") {
  return svg("path", { d: path, style: `stroke:${colour}`, class: `curve ${kind}`, "data-series": series });
}
