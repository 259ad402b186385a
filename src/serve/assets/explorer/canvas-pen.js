// Draws a timeline on a canvas, which is quick enough to follow the wheel.
import { resolvedColour } from "../timeline/ink.js";

/** @implements {Pen} */
export class CanvasPen {
  /** @type {Map<string, string>} */
  #colours = new Map();

  /**
   * Clears the canvas at the screen's resolution, to be drawn in CSS pixels.
   * @param {HTMLCanvasElement} canvas
   * @param {number} width
   * @param {number} height
   */
  constructor(canvas, width, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.context.textBaseline = "middle";
    this.width = width;
    this.height = height;
  }

  /** @param {number} left from now on, nothing is drawn before it */
  clip(left) {
    this.context.beginPath();
    this.context.rect(left, 0, this.width, this.height);
    this.context.clip();
  }

  /** @type {Pen["box"]} */
  box(x, y, width, height, ink) {
    this.#dip(ink, "fillStyle");
    this.context.fillRect(x, y, width, height);
  }

  /** @type {Pen["line"]} */
  line(points, ink) {
    this.#dip(ink, "strokeStyle");
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.stroke();
  }

  /** @type {Pen["text"]} */
  text(text, x, y, ink) {
    this.#dip(ink, "fillStyle");
    this.context.fillText(text, x, y);
  }

  /** @param {string} text */
  textWidth(text) {
    return this.context.measureText(text).width;
  }

  /**
   * @param {Ink} ink
   * @param {"fillStyle" | "strokeStyle"} style
   */
  #dip({ colour, opacity = 1 }, style) {
    const resolved = this.#colours.get(colour) ?? resolvedColour(colour);
    this.#colours.set(colour, resolved);
    this.context[style] = resolved;
    this.context.globalAlpha = opacity;
  }
}
