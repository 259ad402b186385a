// Draws a timeline as SVG, which can be saved and printed, and follows the theme by itself.
import { svg } from "./dom.js";
import { boxPath, linePath, textWidth } from "./marks.js";

/** @implements {Pen} */
export class SvgPen {
  /** @type {Map<string, {ink: Ink, boxes: Box[]}>} One path for each ink keeps the picture small. */
  #fills = new Map();
  /** @type {SVGElement[]} */
  #onTop = [];

  /** @type {Pen["box"]} */
  box(left, top, width, height, { colour, opacity = 1, name }) {
    const ink = { colour, opacity: Math.round(opacity * 10) / 10, name };
    const key = `${colour} ${ink.opacity} ${name}`;
    const fill = this.#fills.get(key) ?? { ink, boxes: [] };
    this.#fills.set(key, fill);
    const last = fill.boxes.at(-1);
    const continuesLast = last?.top === top && last.bottom === top + height && Math.abs(last.right - left) < 0.01;
    if (continuesLast) last.right = left + width;
    else fill.boxes.push({ left, right: left + width, top, bottom: top + height });
  }

  /** @type {Pen["line"]} */
  line(points, { colour, opacity = 1 }) {
    this.#onTop.push(svg("path", { d: linePath(points), style: `fill:none;stroke:${colour};opacity:${opacity}` }));
  }

  /** @type {Pen["text"]} */
  text(text, x, y, { colour }) {
    this.#onTop.push(svg("text", { x: x.toFixed(1), y: (y + 4).toFixed(1), style: `fill:${colour}` }, text));
  }

  /** @param {string} text */
  textWidth(text) {
    return textWidth(text);
  }

  /** @param {number} top where the drawing goes */
  finish(top) {
    const paths = [...this.#fills.values()].map(({ ink: { colour, opacity, name }, boxes }) =>
      svg("path", {
        d: boxes.map(boxPath).join(""),
        style: `fill:${colour};fill-opacity:${opacity}`,
        ...(name !== undefined && { "data-series": name }),
      }),
    );
    const fills = svg("g", { "shape-rendering": "crispEdges" }, ...paths);
    return svg("g", { transform: `translate(0 ${top})` }, fills, ...this.#onTop);
  }
}
