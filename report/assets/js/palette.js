// Colours. Computation and user code are cool, MPI is warm, and a name keeps its colour from run to run.

/** @type {Map<string, string[]>} */
const SHADES = new Map([
  ["Useful", ["var(--series-0)", "#79aef0", "#16407c", "#8b84e0", "#4b3fa8", "#c3c9f7"]],
  [
    "MPI",
    [
      "var(--series-1)",
      "#c8401b",
      "#f7d154",
      "#86431a",
      "#f7a893",
      "#a3123f",
      "#b98a3c",
      "#ffe3b3",
      "#ee6a70",
      "#5e2a12",
    ],
  ],
  ["I/O", ["var(--series-3)", "#7d2d74", "#efb3dc", "#9a6fe0", "#4f2a8f"]],
  ["Flush", ["#75587f"]],
  ["Threading", ["#d9c93a", "#8a8420", "#efe9a0", "#5c5a1c", "#b3c46a"]],
  ["GPU calls", ["var(--series-2)", "#8fdcb6", "#0a5c4c", "#6aa832", "#c3e88d", "#3d6b1e"]],
  ["Transfer", ["var(--series-4)", "#2a8aa8", "#c2e8f7"]],
  ["Other", ["var(--series-7)", "#a9b2c0", "#434b59"]],
  ["Idle", ["var(--idle)", "#b9c1cd"]],
  ["region", ["#36b5ae", "#8ccdf0", "#1b3f7d", "#8b84e0", "#17707f", "#c3c9f7", "#4b3fa8", "#a4e3d4", "#5c7fa3"]],
]);

const ANY_COLOUR = [0, 1, 2, 3, 4, 5, 6, 7].map((index) => `var(--series-${index})`);
ANY_COLOUR.push("#1b3f7d", "#f7d154", "#8fdcb6", "#7d2d74", "#f7a893", "#0a5c4c", "#8b84e0", "#86431a");

/** @type {Map<string, string[]>} */
const namesMet = new Map([["call Useful", ["Useful"]]]);

/** @param {number} index */
export function seriesColour(index) {
  return ANY_COLOUR[index % ANY_COLOUR.length];
}

/**
 * An activity's own colour, or else that of the series' place.
 * @param {string} name
 * @param {number} index
 */
export function activityColour(name, index) {
  return SHADES.get(name)?.[0] ?? seriesColour(index);
}

/**
 * The colour of a timeline's legend entry.
 * @param {string} layer
 * @param {{name: string, kind: string}} entry
 */
export function entryColour(layer, { name, kind }) {
  const names = namesMet.get(`${layer} ${kind}`) ?? [];
  namesMet.set(`${layer} ${kind}`, names);
  if (!names.includes(name)) names.push(name);
  const shades = (layer === "region" && kind === "region" ? null : SHADES.get(kind)) ?? ANY_COLOUR;
  const index = names.indexOf(name);
  if (index < shades.length) return shades[index];
  const hue = kind === "MPI" ? 345 + ((index * 23) % 70) : 150 + ((index * 47) % 160);
  return `hsl(${hue} ${45 + ((index * 13) % 35)}% ${32 + ((index * 17) % 45)}%)`;
}
