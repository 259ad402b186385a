// What all plots share: the legend, the axes and the marks.
import { svg } from "./dom.js";
import { formatTicks } from "./format.js";
import { linearScale } from "./scales.js";

/** @typedef {import("./scales.js").Scale} Scale */

const LEGEND_LINE = 19;
const MOST_LEGEND_ITEMS = 30;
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

export class Frame {
  /** @param {number} width */
  constructor(width) {
    this.width = width;
    this.root = svg("svg", { role: "img" });
    /** Where the next part begins. */
    this.top = 8;
  }

  /** @param {...SVGElement} marks */
  add(...marks) {
    this.root.append(...marks);
  }

  /** @param {LegendItem[]} items */
  legend(items) {
    let [x, y] = [0, this.top];
    const place = (/** @type {number} */ width) => {
      if (x > 0 && x + width > this.width) [x, y] = [0, y + LEGEND_LINE];
      x += width + 16;
      return x - width - 16;
    };
    for (const { name, colour, shape, dashed } of items.slice(0, MOST_LEGEND_ITEMS)) {
      const text = clipped(name, 40);
      const left = place(textWidth(text, 12) + 17);
      const path =
        shape === undefined
          ? boxPath({ left, right: left + 11, top: y - 5.5, bottom: y + 5.5 })
          : markerPath(shape, left + 6, y);
      const sign = dashed ? lineMark(`M${left} ${y}h14`, colour, name, "dashed thin") : fillMark(path, colour);
      this.add(svg("g", { class: "legend", "data-series": name }, sign, label(text, left + 17, y + 4, "start")));
    }
    if (items.length > MOST_LEGEND_ITEMS) {
      const left = place(80);
      this.add(label(`and ${items.length - MOST_LEGEND_ITEMS} more`, left, y + 4, "start"));
    }
    this.top = y + 24;
  }

  /**
   * Grid lines with their labels.
   * @param {Box} box
   * @param {number[]} ticks
   * @param {Unit} unit
   * @param {(domain: Span, pixels: Span) => Scale} [makeScale]
   */
  yAxis(box, ticks, unit, makeScale = linearScale) {
    const y = makeScale([ticks[0], ticks[ticks.length - 1]], [box.bottom, box.top]);
    formatTicks(ticks, unit).forEach((text, index) => {
      const at = Math.round(y(ticks[index])) + 0.5;
      this.add(svg("path", { d: `M${box.left} ${at}H${box.right}`, class: index === 0 ? "axis" : "grid" }));
      this.add(label(text, box.left - 8, at + 3.5, "end"));
    });
    return y;
  }

  /**
   * Labels under a box, leaving out those that would collide.
   * @param {Box} box
   * @param {[text: string, x: number][]} ticks
   */
  xAxis(box, ticks, title = "") {
    let free = -Infinity;
    for (const [text, x] of ticks) {
      const half = textWidth(text) / 2;
      const centre = Math.min(x, this.width - half - 1);
      if (centre - half < free) continue;
      free = centre + half + 12;
      this.add(
        svg("path", { d: `M${x.toFixed(1)} ${box.bottom}v4`, class: "axis" }),
        label(text, centre, box.bottom + 17, "middle"),
      );
    }
    if (title) this.add(label(title, (box.left + box.right) / 2, box.bottom + 35, "middle"));
    this.top = box.bottom + (title ? 41 : 23);
  }

  /**
   * @param {...Area} areas
   * @returns {Drawing}
   */
  finish(...areas) {
    this.root.setAttribute("viewBox", `0 0 ${this.width} ${Math.ceil(this.top)}`);
    return { root: this.root, areas };
  }
}
