// The communication matrix.
import { svg } from "./dom.js";
import { formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { boxPath, fillMark, label } from "./marks.js";
import { clamp, extentOf, linearScale, logScale } from "./scales.js";

const HEAT_STEPS = 9;
const KEY_WIDTH = 110;

/**
 * @param {MatrixChart} chart
 * @returns {Plot}
 */
export function matrixPlot(chart) {
  return {
    options: ["Volume", "Messages"],
    draw: ({ width, option }) => drawMatrix(chart, width, option === 0 ? "bytes" : "count"),
    rows: () => [["sender_rank", "receiver_rank", "messages", "bytes"], ...chart.cells],
  };
}

/**
 * @param {string} path
 * @param {number} step
 */
function heatMark(path, step) {
  const mark = fillMark(path, "var(--heat)");
  mark.style.opacity = String(0.14 + (0.86 * step) / (HEAT_STEPS - 1));
  return mark;
}

/**
 * @param {MatrixChart} chart
 * @param {number} width
 * @param {"bytes" | "count"} unit
 */
function drawMatrix({ ranks, block, cells }, width, unit) {
  const frame = new Frame(width);
  const count = Math.ceil(ranks / block);
  const side = Math.min(560, width - 56 - KEY_WIDTH, Math.max(240, count * 52));
  const left = Math.max(56, (width - side) / 2 - 30);
  const box = { left, right: left + side, top: frame.top, bottom: frame.top + side };
  const size = side / count;
  const gap = size > 8 ? 0.5 : 0;
  const amounts = cells.map((cell) => (unit === "bytes" ? cell[3] : cell[2]));
  const [least, most] = extentOf(amounts.filter((amount) => amount > 0));
  const isLog = most / least > 100;
  const heat = isLog ? logScale([least, most], [0, HEAT_STEPS - 1]) : linearScale([0, most], [0, HEAT_STEPS - 1]);
  const paths = Array.from({ length: HEAT_STEPS }, () => "");
  cells.forEach(([sender, receiver], at) => {
    const [x, y] = [left + Math.floor(receiver / block) * size, box.top + Math.floor(sender / block) * size];
    const step = Math.round(clamp(heat(amounts[at]), 0, HEAT_STEPS - 1));
    paths[step] += boxPath({ left: x + gap, right: x + size - gap, top: y + gap, bottom: y + size - gap });
  });
  frame.add(svg("path", { d: boxPath(box), class: "ground" }), ...paths.map(heatMark));
  rankAxes(frame, box, count, block);
  heatKey(frame, box, formatValue(isLog ? least : 0, unit), formatValue(most, unit), isLog);
  const tip = (/** @type {number} */ x, /** @type {number} */ y) => {
    const [row, column] = [Math.floor((y - box.top) / size), Math.floor((x - left) / size)];
    const cell = cells.find(([from, to]) => Math.floor(from / block) === row && Math.floor(to / block) === column);
    const who = (/** @type {number} */ at) =>
      block > 1 ? `ranks ${at * block}-${Math.min(ranks, (at + 1) * block) - 1}` : `rank ${at}`;
    const lines = [
      { label: "Volume", value: formatValue(cell?.[3] ?? 0, "bytes") },
      { label: "Messages", value: formatValue(cell?.[2] ?? 0, "count") },
    ];
    return { title: `From ${who(row)} to ${who(column)}`, lines };
  };
  return frame.finish({ ...box, tip });
}

/**
 * @param {Frame} frame
 * @param {Box} box
 * @param {number} count
 * @param {number} block
 */
function rankAxes(frame, box, count, block) {
  const size = (box.right - box.left) / count;
  const every = 2 ** Math.max(0, Math.ceil(Math.log2((block > 1 ? 44 : 26) / size)));
  const ticks = Array.from({ length: Math.ceil(count / every) }, (_, index) => index * every);
  frame.add(...ticks.map((at) => label(String(at * block), box.left - 7, box.top + (at + 0.5) * size + 4, "end")));
  const title = label("Sending rank", 0, 0, "middle");
  title.setAttribute("transform", `translate(${box.left - 44} ${(box.top + box.bottom) / 2}) rotate(-90)`);
  frame.add(title);
  frame.xAxis(
    box,
    ticks.map((at) => [String(at * block), box.left + (at + 0.5) * size]),
    "Receiving rank",
  );
}

/**
 * @param {Frame} frame
 * @param {Box} box
 * @param {string} least
 * @param {string} most
 * @param {boolean} isLog
 */
function heatKey(frame, box, least, most, isLog) {
  const left = box.right + 20;
  const bottom = box.top + HEAT_STEPS * 16;
  for (let step = 0; step < HEAT_STEPS; step++) {
    frame.add(
      heatMark(boxPath({ left, right: left + 12, top: bottom - (step + 1) * 16, bottom: bottom - step * 16 }), step),
    );
  }
  frame.add(label(most, left + 18, box.top + 12, "start"), label(least, left + 18, bottom - 4, "start"));
  if (isLog) frame.add(label("log scale", left, bottom + 18, "start"));
}
