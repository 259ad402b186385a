// Draws a picture. Its times may differ from the scale's while a newer one is on its way.
import { cleared } from "./axis.js";
import { themeColour } from "./colours.js";
import { laneOf } from "./layout.js";

/** @typedef {import("./layout.js").PlacedLane} PlacedLane */

const LABEL_HEIGHT = 11;
const NARROWEST_NAME = 28;
/** A pixel that short things barely cover is still this strong. */
const FAINTEST = 0.35;

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {TimelinePicture} picture
   * @param {PlacedLane[]} lanes
   * @param {import("./axis.js").Scale} scale
   * @param {import("./colours.js").Palette} palette
   */
  constructor(canvas, picture, lanes, scale, palette) {
    const last = lanes[lanes.length - 1];
    this.height = last.top + last.height + 2;
    this.pen = cleared(canvas, scale.outerWidth, this.height);
    this.picture = picture;
    this.lanes = lanes;
    this.scale = scale;
    this.palette = palette;
  }

  /**
   * @param {boolean} isIdeal the picture has only waits, and all else up to the ideal runtime is computation
   * @param {CallSpan} [chosen]
   */
  paint(isIdeal, chosen) {
    const { pen, scale } = this;
    this.#labels();
    pen.beginPath();
    pen.rect(scale.left, 0, scale.width, this.height);
    pen.clip();
    for (const placed of this.lanes) {
      if (isIdeal && placed.lane.thread === 1) {
        const run = { name: "", start_ns: 0, end_ns: this.picture.ideal_runtime_ns ?? 0 };
        this.#box(run, placed.top, placed.strip, this.palette.call("Running"));
      }
      this.#lane(placed, chosen);
    }
    this.#criticalPath();
    this.#messages();
    this.#iterations();
  }

  #labels() {
    const { pen, scale } = this;
    pen.fillStyle = themeColour("muted");
    let free = 0;
    for (const { lane, top, strip } of this.lanes) {
      const middle = top + Math.max(strip, LABEL_HEIGHT) / 2;
      if (middle < free) continue;
      pen.fillText(this.#fitted(lane.label, scale.left - 6), 0, middle);
      free = middle + LABEL_HEIGHT + 1;
    }
  }

  /**
   * @param {PlacedLane} placed
   * @param {CallSpan} [chosen]
   */
  #lane({ lane, top, strip, calls, summaryLevels }, chosen) {
    const { pen, palette } = this;
    for (const item of lane.band.items) this.#box(item, top, strip, palette.band(item.name));
    this.#summary(lane.band.summary, () => top, strip, palette.band);
    const callHeight = strip - (strip > 6 ? 1 : 0);
    const topOf = (/** @type {number} */ level) => top + (level + 1) * strip - callHeight;
    for (const { item, level } of calls) {
      const [left, width] = this.#box(item, topOf(level), callHeight, palette.call(item.name));
      if (width >= NARROWEST_NAME && callHeight >= LABEL_HEIGHT) {
        pen.fillStyle = "#0b1018";
        pen.fillText(this.#fitted(item.name, width - 6), left + 3, topOf(level) + callHeight / 2 + 0.5);
      }
      if (chosen?.row === lane.first_row && chosen.start_ns === item.start_ns && chosen.name === item.name) {
        pen.strokeStyle = themeColour("ink");
        pen.strokeRect(left - 0.5, topOf(level) - 0.5, width + 1, callHeight + 1);
      }
    }
    this.#summary(lane.calls.summary, (pixel) => topOf(summaryLevels[pixel]), callHeight, palette.call);
  }

  /**
   * @param {Span} span
   * @param {number} top
   * @param {number} height
   * @param {string} colour
   * @returns {[number, number]} its visible left edge and width
   */
  #box(span, top, height, colour) {
    const left = Math.round(Math.max(this.scale.x(span.start_ns), this.scale.left - 1));
    const right = Math.round(Math.min(this.scale.x(span.end_ns), this.scale.outerWidth + 1));
    this.pen.fillStyle = colour;
    this.pen.fillRect(left, top, Math.max(1, right - left), height);
    return [left, right - left];
  }

  /**
   * A summary is a little flatter than an exact stretch, and a rare name in it stands out at full height.
   * @param {PixelSummary | null} summary
   * @param {(pixel: number) => number} topOf
   * @param {number} height
   * @param {(name: string) => string} colourOf
   */
  #summary(summary, topOf, height, colourOf) {
    const { pen, picture, scale } = this;
    const left = scale.x(picture.from_ns);
    const step = (scale.x(picture.to_ns) - left) / picture.width;
    const inset = height > 8 ? 1.5 : 0;
    summary?.mostly.forEach((name, pixel) => {
      if (name < 0) return;
      const rare = summary.rare[pixel];
      pen.globalAlpha = rare >= 0 ? 1 : Math.max(FAINTEST, summary.cover[pixel] / 100);
      pen.fillStyle = colourOf(picture.names[rare >= 0 ? rare : name]);
      const margin = rare >= 0 ? 0 : inset;
      pen.fillRect(left + pixel * step, topOf(pixel) + margin, Math.max(1, step), height - 2 * margin);
    });
    pen.globalAlpha = 1;
  }

  #criticalPath() {
    const colour = themeColour("critical-ink");
    for (const piece of this.picture.critical_path ?? []) {
      const placed = laneOf(this.lanes, piece.task, 1);
      if (placed) this.#box(piece, placed.top - 2, 3, colour);
    }
  }

  #messages() {
    const { pen, scale, lanes } = this;
    const middle = (/** @type {number} */ task, /** @type {number} */ thread) => {
      const placed = laneOf(lanes, task, thread);
      if (placed) return placed.top + placed.strip / 2;
      return task < lanes[0].lane.task ? 0 : this.height;
    };
    pen.strokeStyle = pen.fillStyle = themeColour("ink");
    pen.globalAlpha = 0.55;
    pen.beginPath();
    for (const message of this.picture.messages ?? []) {
      const [x, y] = [scale.x(message.receive_ns), middle(message.receiver_task, message.receiver_thread)];
      pen.moveTo(scale.x(message.send_ns), middle(message.sender_task, message.sender_thread));
      pen.lineTo(x, y);
      pen.fillRect(x - 1.5, y - 1.5, 3, 3);
    }
    pen.stroke();
    pen.globalAlpha = 1;
  }

  #iterations() {
    const { pen, scale } = this;
    const [ink, card] = [themeColour("ink"), themeColour("card")];
    for (const { iteration, start_ns, end_ns } of this.picture.iterations ?? []) {
      const [left, right] = [Math.round(scale.x(start_ns)), Math.round(scale.x(end_ns))];
      const labelWidth = pen.measureText(String(iteration)).width + 6;
      pen.fillStyle = ink;
      for (const edge of [left, right]) pen.fillRect(edge, 0, 1, right - left > 3 ? this.height : 3);
      if (right - left < 2 * labelWidth) continue;
      pen.fillRect(Math.max(left, scale.left), 0, labelWidth, LABEL_HEIGHT + 2);
      pen.fillStyle = card;
      pen.fillText(String(iteration), Math.max(left, scale.left) + 3, LABEL_HEIGHT / 2 + 1.5);
    }
  }

  /**
   * @param {string} text
   * @param {number} room
   */
  #fitted(text, room) {
    const { width } = this.pen.measureText(text);
    return width <= room ? text : `${text.slice(0, Math.max(1, Math.floor((text.length * room) / width) - 2))}…`;
  }
}
