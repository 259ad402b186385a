// What is looked at. It lives in the address, so that reloading, Back and a pasted link all work.

/**
 * @typedef {object} View
 * @property {string} run
 * @property {string} beside another run's id, "ideal", or nothing
 * @property {[number, number] | null} times the whole run if null
 * @property {[number, number] | null} rows the first and how many; all if null
 * @property {string} colour
 * @property {string[]} show
 * @property {[number, number] | null} marked a stretch that is measured
 * @property {{panel: number, row: number, time: number, call: string} | null} chosen
 */

/** Changes that follow each other this closely are one step of the browser's history. */
const GESTURE_MS = 700;

let lastChange = -Infinity;
let pendingSave = 0;

/** @returns {View} */
export function readView() {
  const address = new URLSearchParams(location.search);
  const numbers = (/** @type {string} */ name) => address.get(name)?.split(",").map(Number) ?? [];
  const [panel, row, time] = numbers("at");
  return {
    run: address.get("run") ?? "",
    beside: address.get("beside") ?? "",
    times: rising(numbers("ns")),
    rows: numbers("rows").length === 2 ? [numbers("rows")[0], numbers("rows")[1]] : null,
    colour: address.get("colour") ?? "state",
    show: address.get("show")?.split(",") ?? [],
    marked: rising(numbers("marked")),
    chosen: Number.isFinite(time) ? { panel, row, time, call: address.get("call") ?? "" } : null,
  };
}

/**
 * @param {number[]} pair
 * @returns {[number, number] | null}
 */
const rising = ([from, to]) => (from < to ? [from, to] : null);

/** @param {View} view */
export function addressOf(view) {
  const { chosen } = view;
  const fields = {
    run: view.run,
    beside: view.beside,
    ns: view.times?.join(),
    rows: view.rows?.join(),
    colour: view.colour === "state" ? "" : view.colour,
    show: view.show.join(),
    marked: view.marked?.join(),
    at: chosen && [chosen.panel, chosen.row, chosen.time].join(),
    call: chosen?.call,
  };
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `?${new URLSearchParams(given).toString().replaceAll("%2C", ",")}`;
}

/**
 * @param {View} view
 * @param {boolean} mayContinue whether it may be part of a gesture, such as one turn of the wheel
 */
export function saveView(view, mayContinue) {
  const continues = mayContinue && performance.now() - lastChange < GESTURE_MS;
  lastChange = mayContinue ? performance.now() : -Infinity;
  clearTimeout(pendingSave);
  // Browsers refuse more than a few changes of the address a second.
  if (continues) pendingSave = setTimeout(() => history.replaceState(null, "", addressOf(view)), 100);
  else history.pushState(null, "", addressOf(view));
}
