// The colour of each name, and the legend that explains them.
import { roughly } from "./units.js";

/** States that mean the same in every trace. */
const FIXED = new Map([
  ["Running", "series-0"],
  ["Idle", "idle"],
  ["Not created", "sunken"],
]);
const SERIES = ["series-1", "series-2", "series-3", "series-4", "series-5", "series-6", "series-7"];
const LEGEND_NAMES = 14;
const LEGEND_LEVELS = 5;

/** @type {Map<string, number>} A name keeps the colour that it got first, however the view moves. */
const turns = new Map();

/** @param {string} name of a variable of theme.css */
const themeColour = (name) => `var(--${name})`;

/** @typedef {TimelineColours & {legend: [string, string][]}} Palette */

/**
 * @param {TimelinePicture[]} pictures
 * @param {string} colouring
 * @returns {Palette}
 */
export function palette(pictures, colouring) {
  const named = namedColours();
  const names = namesByTime(pictures);
  if (colouring !== "duration" && colouring !== "ipc") {
    const legend = names.slice(0, LEGEND_NAMES).map((name) => entry(name, named(name)));
    return { band: named, call: named, legend };
  }
  // These names are numbers.
  const levels = names.map(Number).filter(Number.isFinite);
  const isLength = colouring === "duration";
  const [lowest, highest] = [isLength ? 0 : Math.min(...levels), Math.max(...levels)];
  const colourOf = (/** @type {number} */ level) => heat(highest > lowest ? (level - lowest) / (highest - lowest) : 1);
  const legend = Array.from({ length: levels.length > 0 ? LEGEND_LEVELS : 0 }, (_, step) => {
    const level = lowest + ((highest - lowest) * step) / (LEGEND_LEVELS - 1);
    return entry(isLength ? roughly(level) : level.toFixed(2), colourOf(level));
  });
  return {
    band: (name) => (Number.isFinite(Number(name)) ? colourOf(Number(name)) : named(name)),
    call: named,
    legend,
  };
}

/**
 * @param {string} label
 * @param {string} colour
 * @returns {[string, string]}
 */
const entry = (label, colour) => [label, colour];

function namedColours() {
  const series = SERIES.map(themeColour);
  const fixed = new Map([...FIXED].map(([name, variable]) => [name, themeColour(variable)]));
  return (/** @type {string} */ name) => {
    const own = fixed.get(name);
    if (own) return own;
    const turn = turns.get(name) ?? turns.size;
    turns.set(name, turn);
    // Steps of the golden angle keep further hues apart.
    return series[turn] ?? `hsl(${(turn * 137.5) % 360} 48% ${turn % 2 ? 48 : 62}%)`;
  };
}

/**
 * From pale green to deep blue, as Paraver's users know it.
 * @param {number} fraction
 */
const heat = (fraction) => `hsl(${100 + 130 * fraction} 62% ${74 - 40 * fraction}%)`;

/**
 * The names in the bands, the one with most time first.
 * @param {TimelinePicture[]} pictures
 */
function namesByTime(pictures) {
  /** @type {Map<string, number>} */
  const times = new Map();
  const add = (/** @type {string} */ name, /** @type {number} */ ns) => times.set(name, (times.get(name) ?? 0) + ns);
  for (const { lanes, names, from_ns, to_ns, width } of pictures) {
    for (const { band } of lanes) {
      for (const item of band.items) add(item.name, Math.min(item.end_ns, to_ns) - Math.max(item.start_ns, from_ns));
      for (const name of band.summary?.mostly ?? []) if (name >= 0) add(names[name], (to_ns - from_ns) / width);
      for (const name of band.summary?.rare ?? []) if (name >= 0) add(names[name], 0);
    }
  }
  return [...times].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}
