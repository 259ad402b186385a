// Useful time by thread and burst length.
import { formatTicks, formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { HEAT_KEY_WIDTH, drawHeat } from "./heat.js";
import { clipped, label } from "./marks.js";
import { clamp, extentOf, logScale, logTicks } from "./scales.js";

/** The key beside the plot is this high. */
const LEAST_LENGTHS_HEIGHT = 150;

/**
 * @param {LengthsChart} chart
 * @returns {Plot}
 */
export function lengthsPlot(chart) {
  const rows = () => [
    ["thread", "min_ns", "max_ns", "total_ns"],
    ...chart.cells.map(([row, ...figures]) => [chart.rows[row], ...figures]),
  ];
  return { draw: ({ width }) => drawLengths(chart, width), rows };
}

/**
 * @param {LengthsChart} chart
 * @param {number} width
 */
function drawLengths({ rows, cells }, width) {
  const frame = new Frame(width);
  const height = Math.max(LEAST_LENGTHS_HEIGHT / rows.length, clamp(Math.floor(340 / rows.length), 5, 22));
  const box = { left: 70, right: width - HEAT_KEY_WIDTH, top: frame.top, bottom: frame.top + height * rows.length };
  const ticks = logTicks(extentOf(cells.flatMap(([, shortest, end]) => [Math.max(1, shortest), Math.max(1, end)])));
  const x = logScale(extentOf(ticks), [box.left, box.right]);
  const tiles = cells.map(([row, shortest, end, amount]) => {
    const top = box.top + row * height;
    return {
      left: x(Math.max(1, shortest)),
      right: x(Math.max(1, end)),
      top,
      bottom: top + height - (height > 9 ? 1 : 0),
      amount,
    };
  });
  drawHeat(frame, box, tiles, "ns");
  rows.forEach((name, row) => {
    if (row % Math.ceil(14 / height) !== 0) return;
    frame.add(label(clipped(name, 11), box.left - 6, box.top + (row + 0.5) * height + 4, "end"));
  });
  frame.xAxis(
    box,
    ticks.map((tick) => [formatTicks([tick], "ns")[0], x(tick)]),
    "Burst length",
  );
  const tip = (/** @type {number} */ across, /** @type {number} */ down) => {
    const row = Math.floor((down - box.top) / height);
    const cell = cells.find(([own], at) => own === row && tiles[at].left <= across && across < tiles[at].right);
    if (!cell) return null;
    const [, shortest, end, time] = cell;
    const range = `Bursts of ${formatValue(shortest, "ns")} to ${formatValue(end, "ns")}`;
    return { title: rows[row], lines: [{ label: range, value: formatValue(time, "ns") }] };
  };
  return frame.finish({ ...box, tip });
}
