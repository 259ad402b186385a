// What surrounds the data of every plot: the legend and the axes.
import { svg } from "./dom.js";
import { formatTicks } from "./format.js";
import { boxPath, clipped, fillMark, label, lineMark, markerPath, textWidth } from "./marks.js";
import { linearScale } from "./scales.js";

/** @typedef {import("./scales.js").Scale} Scale */

const LEGEND_LINE = 19;
const MOST_LEGEND_ITEMS = 30;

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
