// The communication matrix.
import { formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { HEAT_KEY_WIDTH, drawHeat } from "./heat.js";
import { label } from "./marks.js";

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
 * @param {MatrixChart} chart
 * @param {number} width
 * @param {"bytes" | "count"} unit
 */
function drawMatrix({ ranks, block, cells }, width, unit) {
  const frame = new Frame(width);
  const count = Math.ceil(ranks / block);
  const side = Math.min(560, width - 56 - HEAT_KEY_WIDTH, Math.max(240, count * 52));
  const left = Math.max(56, (width - side) / 2 - 30);
  const box = { left, right: left + side, top: frame.top, bottom: frame.top + side };
  const size = side / count;
  const gap = size > 8 ? 0.5 : 0;
  const tiles = cells.map(([sender, receiver, messages, bytes]) => {
    const x = left + Math.floor(receiver / block) * size;
    const y = box.top + Math.floor(sender / block) * size;
    return {
      left: x + gap,
      right: x + size - gap,
      top: y + gap,
      bottom: y + size - gap,
      amount: unit === "bytes" ? bytes : messages,
    };
  });
  drawHeat(frame, box, tiles, unit);
  rankAxes(frame, box, count, block);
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
