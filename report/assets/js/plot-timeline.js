// Threads by time, coloured by state, call or region.
import { svg } from "./dom.js";
import { formatSpan, formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { boxPath, clipped, fillMark, label } from "./marks.js";
import { entryColour } from "./palette.js";
import { clamp, extentOf } from "./scales.js";
import { binAt, timeBox, timeZoom } from "./time-axis.js";

const LEAST_EXACT_NS = 100;

/** @typedef {{entry: number, from: number, to: number}} Stretch bins in a row with one legend entry */

/**
 * Undoes `encode_lane` of src/html/chart.rs, and leaves out the gaps.
 * @param {string} text
 * @param {number} bins
 */
function decodeLane(text, bins) {
  /** @type {Stretch[]} */
  const stretches = [];
  let from = 0;
  for (const [, letters, length] of text.matchAll(/([a-z]*[A-Z])(\d*)/g)) {
    const entry = [...letters].reduce((number, letter) => number * 26 + parseInt(letter, 36) - 10, 0) - 1;
    const to = Math.min(bins, from + Number(length || 1));
    if (entry >= 0 && to > from) stretches.push({ entry, from, to });
    from = to;
  }
  return stretches;
}

/**
 * A layer's stretches by lane, and its legend entries that are in use, the most visible first.
 * @param {TimelineChart} chart
 * @param {number} option
 */
function readLayer(chart, option) {
  const { name, legend, lanes: encoded } = chart.layers[option];
  const read = (/** @type {string} */ text) =>
    decodeLane(text, chart.edges.length - 1).filter(({ entry }) => entry < legend.length);
  const lanes = chart.lanes.map((_, lane) => read(encoded[lane] ?? ""));
  const cover = legend.map(() => 0);
  for (const { entry, from, to } of lanes.flat()) cover[entry] += chart.edges[to] - chart.edges[from];
  const used = [...legend.keys()].filter((entry) => cover[entry] > 0).sort((a, b) => cover[b] - cover[a]);
  return {
    lanes,
    items: new Map(
      used.map((entry) => [entry, { name: legend[entry].name, colour: entryColour(name, legend[entry]) }]),
    ),
  };
}

/**
 * @param {TimelineChart} chart
 * @returns {Plot}
 */
export function timelinePlot(chart) {
  const { edges, layers } = chart;
  const rows = (/** @type {number} */ option) => [
    ["thread", "start_ns", "end_ns", layers[option].name],
    ...readLayer(chart, option).lanes.flatMap((stretches, lane) =>
      stretches.map(({ entry, from, to }) => [
        chart.lanes[lane],
        edges[from],
        edges[to],
        layers[option].legend[entry].name,
      ]),
    ),
  ];
  return {
    options: layers.map((layer) => `By ${layer.name}`),
    draw: (viewport) => drawTimeline(chart, viewport),
    rows,
    zoom: { ...timeZoom(chart.zoom, extentOf(edges)), ...(chart.isExact && { least: LEAST_EXACT_NS }) },
  };
}

/**
 * @param {TimelineChart} chart
 * @param {Viewport} viewport
 */
function drawTimeline(chart, { width, option, range }) {
  const { edges } = chart;
  const { lanes, items } = readLayer(chart, option);
  const frame = new Frame(width);
  frame.legend([...items.values()]);
  frame.top -= 6;
  const height = clamp(Math.floor(340 / lanes.length), 6, lanes.length > 4 ? 22 : 36);
  const gap = height > 9 ? 2 : 1;
  const { box, x, timeAt } = timeBox(frame, height * lanes.length, range);
  const paths = chart.layers[option].legend.map(() => "");
  let ground = "";
  lanes.forEach((stretches, lane) => {
    const [top, bottom] = [box.top + lane * height, box.top + (lane + 1) * height - gap];
    ground += boxPath({ ...box, top, bottom });
    for (const { entry, from, to } of stretches) {
      const [left, right] = [x(edges[from]), x(edges[to])];
      if (right > left) paths[entry] += boxPath({ left, right, top, bottom });
    }
    if (lane % Math.ceil(14 / height) === 0) {
      frame.add(
        label(
          clipped(chart.lanes[lane], Math.floor((box.left - 8) / 6.4)),
          box.left - 8,
          (top + bottom) / 2 + 4,
          "end",
        ),
      );
    }
  });
  const marks = [...items].map(([entry, { name, colour }]) => fillMark(paths[entry], colour, name));
  frame.add(svg("g", { "shape-rendering": "crispEdges" }, svg("path", { d: ground, class: "ground" }), ...marks));
  const tip = (/** @type {number} */ pixel, /** @type {number} */ y) => {
    const lane = clamp(Math.floor((y - box.top) / height), 0, lanes.length - 1);
    const bin = binAt(edges, timeAt(pixel));
    const stretch = lanes[lane].find(({ from, to }) => from <= bin && bin < to);
    const item = stretch && items.get(stretch.entry);
    if (!item) return { title: chart.lanes[lane], lines: [] };
    const lines = chart.isExact
      ? exactLines(item, edges[stretch.from], edges[stretch.to])
      : [
          {
            label: `Mostly ${item.name}`,
            colour: item.colour,
            value: `bin ${formatSpan([edges[bin], edges[bin + 1]])}`,
          },
        ];
    return { title: chart.lanes[lane], lines };
  };
  return frame.finish({ ...box, tip });
}

/**
 * @param {{name: string, colour: string}} item
 * @param {number} start
 * @param {number} end
 */
function exactLines({ name, colour }, start, end) {
  return [
    { label: name, colour, value: formatValue(end - start, "ns") },
    { label: "From", value: `${start} ns` },
    { label: "To", value: `${end} ns` },
  ];
}
