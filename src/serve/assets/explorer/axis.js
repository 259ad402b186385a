// The time axis that all panels share.
import { themeColour } from "./colours.js";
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
 * Clears a canvas at the screen's resolution, to be drawn in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function cleared(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scale} scale
 */
export function drawAxis(canvas, scale) {
  const pen = cleared(canvas, scale.outerWidth, HEIGHT);
  const step = roundStep(((scale.to - scale.from) * TICK_SPACING) / scale.width);
  const [unit, length] = unitOf(scale.to);
  const decimals = Math.max(0, Math.ceil(Math.log10(length / step) - 1e-9));
  for (let time = Math.ceil(scale.from / step) * step; time <= scale.to; time += step) {
    const label = `${(time / length).toFixed(decimals)} ${unit}`;
    const x = Math.round(scale.x(time));
    pen.fillStyle = themeColour("axis");
    pen.fillRect(x, 4, 1, HEIGHT - 4);
    pen.fillStyle = themeColour("muted");
    if (x + 4 + pen.measureText(label).width <= scale.outerWidth) pen.fillText(label, x + 4, HEIGHT / 2);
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
