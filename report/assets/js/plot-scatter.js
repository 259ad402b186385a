// Bursts by IPC and instructions, coloured by phase.
import { formatTicks, formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { fillMark, label, markerPath } from "./marks.js";
import { seriesColour } from "./palette.js";
import { extentOf, linearScale, logScale, logTicks, ticksAround } from "./scales.js";

/** How near, in pixels, the pointer must come to a burst. */
const BURST_REACH = 12;

/**
 * @param {ScatterChart} chart
 * @returns {Plot}
 */
export function scatterPlot(chart) {
  const rows = () => [
    ["phase", "ipc", "instructions", "length_ns"],
    ...chart.clouds.flatMap(({ name, bursts }) => bursts.map((burst) => [name, ...burst])),
  ];
  return { draw: ({ width }) => drawScatter(chart, width), rows };
}

/**
 * @param {ScatterChart} chart
 * @param {number} width
 */
function drawScatter({ clouds }, width) {
  const frame = new Frame(width);
  const items = clouds.map(({ name, place }) => ({
    name,
    colour: place === null ? "var(--axis)" : seriesColour(place),
    shape: place ?? 0,
  }));
  frame.legend(items);
  frame.add(label("Instructions", 0, frame.top, "start"));
  const box = { left: 54, right: width - 14, top: frame.top + 16, bottom: frame.top + (width > 700 ? 340 : 250) };
  const bursts = clouds.flatMap((cloud) => cloud.bursts);
  const [fewest, most] = extentOf(bursts.map(([, instructions]) => instructions));
  const y = frame.yAxis(box, logTicks([fewest / 1.05, most * 1.05]), "count", logScale);
  const [, highestIpc] = extentOf(bursts.map(([ipc]) => ipc));
  const ipcTicks = ticksAround([0, highestIpc * 1.02], (box.right - box.left) / 90);
  const x = linearScale(extentOf(ipcTicks), [box.left, box.right]);
  frame.xAxis(
    box,
    formatTicks(ipcTicks, "ratio").map((text, at) => [text, x(ipcTicks[at])]),
    "IPC",
  );

  const points = clouds.map((cloud, index) =>
    cloud.bursts.map((burst) => ({ burst, item: items[index], x: x(burst[0]), y: y(burst[1]) })),
  );
  // The longest phase comes first, and goes on top.
  for (const [index, { name, colour, shape }] of [...items.entries()].reverse()) {
    const mark = fillMark(points[index].map((point) => markerPath(shape, point.x, point.y)).join(""), colour, name);
    mark.style.fillOpacity = "0.7";
    frame.add(mark);
  }
  return frame.finish({ ...box, tip: (across, down) => burstTip(points.flat(), across, down) });
}

/**
 * @param {{burst: Burst, item: LegendItem, x: number, y: number}[]} points
 * @param {number} x
 * @param {number} y
 * @returns {Tip | null}
 */
function burstTip(points, x, y) {
  const distances = points.map((point) => Math.hypot(point.x - x, point.y - y));
  const nearest = Math.min(...distances);
  if (nearest > BURST_REACH) return null;
  const { burst, item } = points[distances.indexOf(nearest)];
  const [ipc, instructions, length] = burst;
  const lines = [
    { label: "Instructions", value: formatValue(instructions, "count") },
    { label: "IPC", value: formatValue(ipc, "ratio") },
    { label: "Length", value: formatValue(length, "ns") },
  ];
  return { title: item.name, lines };
}
