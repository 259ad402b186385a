// One run's lanes: asks for its picture, and draws the newest that has come.
import { request } from "../api.js";
import { make } from "../dom.js";
import { hitAt, placeLanes } from "../timeline/layout.js";
import { Painter, heightOfLanes } from "../timeline/painter.js";
import { CanvasPen } from "./canvas-pen.js";

/** @typedef {import("./axis.js").Scale} Scale */

/** A lane is given at least this height before rows are folded. */
const LANE_HEIGHT = 9;
const FEWEST_LANES = 32;

export class Panel {
  /** @type {RunPicture | undefined} */
  picture;
  /** @type {import("../timeline/layout.js").PlacedLane[]} */
  lanes = [];
  canvas = make("canvas", {});
  heading = make("h2", {});
  element = make("div", {}, this.heading, this.canvas);
  #loaded = "";

  /**
   * @param {string} run
   * @param {boolean} isIdeal
   */
  constructor(run, isIdeal) {
    this.run = run;
    this.isIdeal = isIdeal;
  }

  /**
   * @param {import("./view.js").View} view
   * @param {number} width
   * @param {number} room the height to aim for
   * @param {[number, number] | null} times
   */
  async load(view, width, room, times) {
    const parameters = new URLSearchParams({
      width: String(width),
      lanes: String(Math.max(FEWEST_LANES, Math.floor(room / LANE_HEIGHT))),
      colour: this.isIdeal ? "ideal" : view.colour,
    });
    if (this.run) parameters.set("run", this.run);
    if (times) parameters.set("from", `${times[0]}ns`);
    if (times) parameters.set("to", `${times[1]}ns`);
    if (view.rows) parameters.set("first-row", String(view.rows[0]));
    if (view.rows) parameters.set("rows", String(view.rows[1]));
    if (view.show.length > 0 && !this.isIdeal) parameters.set("show", view.show.join());
    if (parameters.toString() === this.#loaded) return;

    /** @type {RunPicture} */
    const picture = await (await request(`api/timeline?${parameters}`)).json();
    this.#loaded = parameters.toString();
    this.picture = picture;
    this.lanes = placeLanes(picture, room);
    this.run = picture.run_id;
    this.heading.textContent = this.isIdeal
      ? "On an ideal network: computation, and the waits that remain"
      : picture.name;
  }

  /**
   * @param {Scale} scale
   * @param {import("./colours.js").Palette} palette
   * @param {CallSpan} [chosen]
   */
  draw(scale, palette, chosen) {
    if (!this.picture) return;
    const pen = new CanvasPen(this.canvas, scale.outerWidth, heightOfLanes(this.lanes));
    const painter = new Painter(pen, this.picture, this.lanes, scale, palette);
    painter.labels();
    pen.clip(scale.left);
    // The ideal picture has only waits, and all else up to the ideal runtime is computation.
    const idealRun = { start_ns: 0, end_ns: this.picture.ideal_runtime_ns ?? 0 };
    if (this.isIdeal) painter.ground(idealRun, palette.call("Running"), (lane) => lane.thread === 1);
    painter.paint(chosen);
  }

  /**
   * @param {MouseEvent} event
   * @param {Scale} scale
   */
  under(event, scale) {
    const { left, top, bottom } = this.canvas.getBoundingClientRect();
    if (!this.picture || event.clientY < top || event.clientY >= bottom) return undefined;
    return hitAt(this.picture, this.lanes, scale.time(event.clientX - left), event.clientY - top);
  }
}
