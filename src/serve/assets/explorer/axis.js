// The time axis that all panels share.
import { CanvasPen } from "./canvas-pen.js";
import { unitOf } from "./units.js";

const HEIGHT = 22;
const TICK_SPACING = 110;

/** Maps times to pixels. The lanes' names take the left. */
export class Scale {
  /**
   * @param {[number, number]} times
   * @param {number} outerWidth
   */
  constructor([from, to], outerWidth) {
    this.from = from;
    this.to = to;
    this.outerWidth = outerWidth;
    this.left = outerWidth < 600 ? 70 : 150;
    this.width = Math.max(1, Math.floor(outerWidth - this.left));
  }

  /** @param {number} ns */
  x(ns) {
    return this.left + ((ns - this.from) / (this.to - this.from)) * this.width;
  }

  /** @param {number} x */
  time(x) {
    return this.from + ((x - this.left) / this.width) * (this.to - this.from);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scale} scale
 */
export function drawAxis(canvas, scale) {
  const pen = new CanvasPen(canvas, scale.outerWidth, HEIGHT);
  const step = roundStep(((scale.to - scale.from) * TICK_SPACING) / scale.width);
  const [unit, length] = unitOf(scale.to);
  const decimals = Math.max(0, Math.ceil(Math.log10(length / step) - 1e-9));
  for (let time = Math.ceil(scale.from / step) * step; time <= scale.to; time += step) {
    const label = `${(time / length).toFixed(decimals)} ${unit}`;
    const x = Math.round(scale.x(time));
    pen.box(x, 4, 1, HEIGHT - 4, { colour: "var(--axis)" });
    const hasRoom = x + 4 + pen.textWidth(label) <= scale.outerWidth;
    if (hasRoom) pen.text(label, x + 4, HEIGHT / 2, { colour: "var(--muted)" });
  }
}

/**
 * The next of 1, 2, 5, 10, 20...
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
