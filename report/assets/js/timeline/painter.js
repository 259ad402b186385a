// Draws a picture. Its times may differ from the scale's while a newer one is on its way.
import { readableOn } from "./ink.js";
import { laneOf } from "./layout.js";

/** @typedef {import("./layout.js").PlacedLane} PlacedLane */

const LABEL_HEIGHT = 11;
const NARROWEST_NAME = 28;
/** A pixel that short things barely cover is still this strong. */
const FAINTEST = 0.35;
const PLAIN_INK = { colour: "var(--ink)" };

/** @param {PlacedLane[]} lanes */
export function heightOfLanes(lanes) {
  const last = lanes[lanes.length - 1];
  return last.top + last.height + 2;
}

export class Painter {
  /**
   * @param {Pen} pen
   * @param {TimelinePicture} picture
   * @param {PlacedLane[]} lanes
   * @param {TimelineScale} scale
   * @param {TimelineColours} colours
   */
  constructor(pen, picture, lanes, scale, colours) {
    this.height = heightOfLanes(lanes);
    this.pen = pen;
    this.picture = picture;
    this.lanes = lanes;
    this.scale = scale;
    this.colours = colours;
  }

  /** The lanes' names, as many as have room. */
  labels() {
    let free = 0;
    for (const { lane, top, strip } of this.lanes) {
      const middle = top + Math.max(strip, LABEL_HEIGHT) / 2;
      if (middle < free) continue;
      this.pen.text(this.#fitted(lane.label, this.scale.left - 6), 0, middle, { colour: "var(--muted)" });
      free = middle + LABEL_HEIGHT + 1;
    }
  }

  /**
   * Fills the bands of some lanes, before their own stretches are painted.
   * @param {TimeSpan} span
   * @param {string} colour
   * @param {(lane: TimelineLane) => boolean} [isFilled]
   */
  ground(span, colour, isFilled = () => true) {
    for (const { lane, top, strip } of this.lanes) if (isFilled(lane)) this.#box(span, top, strip, { colour });
  }

  /** @param {TimelineItem & {row: number}} [chosen] a call to outline */
  paint(chosen) {
    for (const placed of this.lanes) this.#lane(placed, chosen);
    this.#criticalPath();
    this.#messages();
    this.#iterations();
  }

  /**
   * @param {PlacedLane} placed
   * @param {TimelineItem & {row: number}} [chosen]
   */
  #lane({ lane, top, strip, calls, summaryLevels }, chosen) {
    const { colours } = this;
    for (const item of lane.band.items)
      this.#box(item, top, strip, { colour: colours.band(item.name), name: item.name });
    this.#summary(lane.band.summary, () => top, strip, colours.band);
    const callHeight = strip - (strip > 6 ? 1 : 0);
    const topOf = (/** @type {number} */ level) => top + (level + 1) * strip - callHeight;
    for (const { item, level } of calls) {
      const isChosen = chosen?.row === lane.first_row && chosen.start_ns === item.start_ns && chosen.name === item.name;
      this.#call(item, topOf(level), callHeight, isChosen);
    }
    this.#summary(lane.calls.summary, (pixel) => topOf(summaryLevels[pixel]), callHeight, colours.call);
  }

  /**
   * @param {TimelineItem} call
   * @param {number} top
   * @param {number} height
   * @param {boolean} isChosen
   */
  #call(call, top, height, isChosen) {
    const colour = this.colours.call(call.name);
    const [left, width] = this.#box(call, top, height, { colour, name: call.name });
    if (width >= NARROWEST_NAME && height >= LABEL_HEIGHT) {
      this.pen.text(this.#fitted(call.name, width - 6), left + 3, top + height / 2 + 0.5, {
        colour: readableOn(colour),
      });
    }
    if (isChosen) this.#outline(left - 0.5, top - 0.5, left + width + 0.5, top + height + 0.5);
  }

  /**
   * @param {number} left
   * @param {number} top
   * @param {number} right
   * @param {number} bottom
   */
  #outline(left, top, right, bottom) {
    /** @type {[number, number][]} */
    const corners = [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
    ];
    this.pen.line([...corners, corners[0]], PLAIN_INK);
  }

  /**
   * @param {TimeSpan} span
   * @param {number} top
   * @param {number} height
   * @param {Ink} ink
   * @returns {[number, number]} its visible left edge and width
   */
  #box(span, top, height, ink) {
    const { scale } = this;
    const left = Math.round(Math.max(scale.x(span.start_ns), scale.left - 1));
    const right = Math.round(Math.min(scale.x(span.end_ns), scale.left + scale.width + 1));
    this.pen.box(left, top, Math.max(1, right - left), height, ink);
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
    summary?.mostly.forEach((mostly, pixel) => {
      if (mostly < 0) return;
      const isRare = summary.rare[pixel] >= 0;
      const name = picture.names[isRare ? summary.rare[pixel] : mostly];
      const opacity = isRare ? 1 : Math.max(FAINTEST, summary.cover[pixel] / 100);
      const margin = isRare ? 0 : inset;
      const ink = { colour: colourOf(name), opacity, name };
      pen.box(left + pixel * step, topOf(pixel) + margin, Math.max(1, step), height - 2 * margin, ink);
    });
  }

  #criticalPath() {
    for (const piece of this.picture.critical_path ?? []) {
      const placed = laneOf(this.lanes, piece.task, 1);
      if (placed) this.#box(piece, placed.top - 2, 3, { colour: "var(--critical-ink)" });
    }
  }

  #messages() {
    const { pen, scale, lanes } = this;
    const middle = (/** @type {number} */ task, /** @type {number} */ thread) => {
      const placed = laneOf(lanes, task, thread);
      if (placed) return placed.top + placed.strip / 2;
      return task < lanes[0].lane.task ? 0 : this.height;
    };
    const ink = { ...PLAIN_INK, opacity: 0.55 };
    for (const message of this.picture.messages ?? []) {
      const [x, y] = [scale.x(message.receive_ns), middle(message.receiver_task, message.receiver_thread)];
      pen.line(
        [
          [scale.x(message.send_ns), middle(message.sender_task, message.sender_thread)],
          [x, y],
        ],
        ink,
      );
      pen.box(x - 1.5, y - 1.5, 3, 3, ink);
    }
  }

  #iterations() {
    const { pen, scale } = this;
    for (const { iteration, start_ns, end_ns } of this.picture.iterations ?? []) {
      const [left, right] = [Math.round(scale.x(start_ns)), Math.round(scale.x(end_ns))];
      const labelWidth = pen.textWidth(String(iteration)) + 6;
      for (const edge of [left, right]) pen.box(edge, 0, 1, right - left > 3 ? this.height : 3, PLAIN_INK);
      if (right - left < 2 * labelWidth) continue;
      const labelLeft = Math.max(left, scale.left);
      pen.box(labelLeft, 0, labelWidth, LABEL_HEIGHT + 2, PLAIN_INK);
      pen.text(String(iteration), labelLeft + 3, LABEL_HEIGHT / 2 + 1.5, { colour: "var(--card)" });
    }
  }

  /**
   * @param {string} text
   * @param {number} room
   */
  #fitted(text, room) {
    const width = this.pen.textWidth(text);
    if (width <= room) return text;
    const characters = [...text];
    const kept = Math.max(1, Math.floor((characters.length * room) / width) - 2);
    return `${characters.slice(0, kept).join("")}…`;
  }
}
