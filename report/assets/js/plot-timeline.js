// Threads by time, coloured by state, call or region, and drawn by the explorer's component.
import { formatSpan, formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { entryColour } from "./palette.js";
import { extentOf } from "./scales.js";
import { SvgPen } from "./svg-pen.js";
import { binAt, timeBox, timeMargins, timeZoom } from "./time-axis.js";
import { pictureOf } from "./timeline-picture.js";
import { hitAt, placeLanes } from "./timeline/layout.js";
import { Painter, heightOfLanes } from "./timeline/painter.js";

const LEAST_EXACT_NS = 100;
const TIMELINE_HEIGHT = 420;
/** More threads leave no room for calls under their bands. */
const MOST_THREADS_WITH_CALLS = 16;
/** What the layer of calls is filled with where there is none. */
const BETWEEN_CALLS = ["Useful", "Idle", "Other"];

/**
 * @typedef {object} ReadLayer
 * @property {(TimelineItem & {kind: string})[][]} lanes
 * @property {Map<string, string>} colours by name, the most visible first
 */

/**
 * Undoes `encode_lane` of src/html/chart.rs, and leaves out the gaps.
 * @param {string} text
 * @param {number[]} edges
 * @param {TimelineLayer["legend"]} legend
 */
function decodeLane(text, edges, legend) {
  const items = [];
  let from = 0;
  for (const [, letters, length] of text.matchAll(/([a-z]*[A-Z])(\d*)/g)) {
    const entry = legend[[...letters].reduce((number, letter) => number * 26 + parseInt(letter, 36) - 10, 0) - 1];
    const to = Math.min(edges.length - 1, from + Number(length || 1));
    if (entry && to > from) items.push({ ...entry, start_ns: edges[from], end_ns: edges[to] });
    from = to;
  }
  return items;
}

/**
 * @param {TimelineChart} chart
 * @param {TimelineLayer} layer
 * @returns {ReadLayer}
 */
function readLayer(chart, layer) {
  const lanes = chart.lanes.map((_, lane) => decodeLane(layer.lanes[lane] ?? "", chart.edges, layer.legend));
  /** @type {Map<string, number>} */
  const times = new Map();
  for (const { name, start_ns, end_ns } of lanes.flat()) times.set(name, (times.get(name) ?? 0) + end_ns - start_ns);
  const timeOf = (/** @type {{name: string}} */ entry) => times.get(entry.name) ?? 0;
  const used = layer.legend.filter(timeOf).sort((a, b) => timeOf(b) - timeOf(a));
  return { lanes, colours: new Map(used.map((entry) => [entry.name, entryColour(layer.name, entry)])) };
}

/**
 * @param {TimelineChart} chart
 * @returns {Plot}
 */
export function timelinePlot(chart) {
  const layers = chart.layers.map((layer) => readLayer(chart, layer));
  const hasCalls = chart.isExact && chart.lanes.length <= MOST_THREADS_WITH_CALLS;
  const calls = layers.find((_, index) => hasCalls && chart.layers[index].name === "call");
  const rows = (/** @type {number} */ option) => [
    ["thread", "start_ns", "end_ns", chart.layers[option].name],
    ...layers[option].lanes.flatMap((items, lane) =>
      items.map(({ name, start_ns, end_ns }) => [chart.lanes[lane], start_ns, end_ns, name]),
    ),
  ];
  return {
    options: chart.layers.map((layer) => `By ${layer.name}`),
    draw: (viewport) => drawTimeline(chart, layers[viewport.option], calls, viewport),
    rows,
    zoom: { ...timeZoom(chart.zoom, extentOf(chart.edges)), ...(chart.isExact && { least: LEAST_EXACT_NS }) },
  };
}

/**
 * @param {TimelineChart} chart
 * @param {ReadLayer} bands
 * @param {ReadLayer | undefined} calls
 * @param {Viewport} viewport
 */
function drawTimeline(chart, bands, calls, { width, range }) {
  const frame = new Frame(width);
  frame.legend([...bands.colours].map(([name, colour]) => ({ name, colour })));
  frame.top -= 6;
  const { left, right } = timeMargins(frame);
  const threads = chart.lanes.map((label, lane) => ({
    label,
    band: bands.lanes[lane],
    calls: calls && calls !== bands ? calls.lanes[lane].filter(({ kind }) => !BETWEEN_CALLS.includes(kind)) : [],
  }));
  const picture = pictureOf(threads, { from_ns: range[0], to_ns: range[1], width: right - left }, chart.isExact);
  const lanes = placeLanes(picture, TIMELINE_HEIGHT);
  const { box, x, timeAt } = timeBox(frame, heightOfLanes(lanes), range);
  /** @type {TimelineColours} */
  const colours = { band: (name) => bands.colours.get(name) ?? "", call: (name) => calls?.colours.get(name) ?? "" };
  const pen = new SvgPen();
  const painter = new Painter(pen, picture, lanes, { left, width: picture.width, x }, colours);
  painter.labels();
  painter.ground({ start_ns: range[0], end_ns: range[1] }, "var(--sunken)");
  painter.paint();
  frame.add(pen.finish(box.top));
  const tip = (/** @type {number} */ pixel, /** @type {number} */ y) => {
    const pointed = hitAt(picture, lanes, timeAt(pixel), y - box.top);
    // Between calls, the band above tells what the thread does.
    const bandTop = lanes.find(({ lane }) => lane === pointed?.lane)?.top ?? Infinity;
    const hit = pointed?.item || pointed?.summary ? pointed : hitAt(picture, lanes, timeAt(pixel), bandTop);
    if (!hit) return null;
    const lines = hitLines(chart, hit, timeAt(pixel), hit.isCall ? colours.call : colours.band);
    return { title: hit.lane.label, lines };
  };
  return frame.finish({ ...box, tip });
}

/**
 * @param {TimelineChart} chart
 * @param {import("./timeline/layout.js").Hit} hit
 * @param {number} time
 * @param {(name: string) => string} colourOf
 */
function hitLines({ edges, isExact }, { item, summary }, time, colourOf) {
  if (item) {
    return [
      { label: item.name, colour: colourOf(item.name), value: formatValue(item.end_ns - item.start_ns, "ns") },
      { label: "From", value: `${item.start_ns} ns` },
      { label: "To", value: `${item.end_ns} ns` },
    ];
  }
  if (!summary) return [];
  const bin = binAt(edges, time);
  const value = isExact ? "a summary; zoom in" : `bin ${formatSpan([edges[bin], edges[bin + 1]])}`;
  const mostly = { label: `Mostly ${summary.mostly}`, colour: colourOf(summary.mostly), value };
  const hasRare = summary.rare !== undefined && summary.rare !== summary.mostly;
  return hasRare ? [mostly, { label: `with ${summary.rare}`, colour: colourOf(summary.rare ?? "") }] : [mostly];
}
