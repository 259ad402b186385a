// Stacked or grouped columns.
import { Frame } from "./frame.js";
import { boxPath, clipped, fillMark } from "./marks.js";
import { activityColour } from "./palette.js";
import { clamp, extentOf, ticksAround } from "./scales.js";
import { valueLines } from "./tooltip.js";

const WIDEST_COLUMN = 96;

/**
 * @param {ColumnsChart} chart
 * @returns {Plot}
 */
export function columnsPlot(chart) {
  const rows = () => [
    [chart.xTitle, ...chart.series.map((curve) => curve.name)],
    ...chart.labels.map((text, at) => [text, ...chart.series.map((curve) => curve.values[at])]),
  ];
  return { draw: ({ width }) => drawColumns(chart, width), rows };
}

/**
 * @param {ColumnsChart} chart
 * @param {number} width
 */
function drawColumns({ labels, series, stacked, unit, xTitle }, width) {
  const frame = new Frame(width);
  const items = series.map(({ name }, index) => ({ name, colour: activityColour(name, index) }));
  if (items.length > 1 || !stacked) frame.legend(items);
  const box = {
    left: 58,
    right: width - 4,
    top: frame.top,
    bottom: frame.top + (stacked && items.length > 1 ? 260 : 180),
  };
  const totals = labels.map((_, at) => series.reduce((sum, curve) => sum + (curve.values[at] ?? 0), 0));
  const [, highest] = extentOf(stacked ? totals : series.flatMap((curve) => curve.values));
  const y = frame.yAxis(box, ticksAround([0, highest], 6, 1), unit);
  const slot = (box.right - box.left) / labels.length;
  const thickness = Math.min(WIDEST_COLUMN, slot * 0.8);
  const centre = (/** @type {number} */ at) => box.left + (at + 0.5) * slot;
  const bases = labels.map(() => 0);
  series.forEach((curve, index) => {
    const own = stacked ? thickness : thickness / series.length;
    const columns = curve.values.map((value, at) => {
      if (!value) return "";
      const left = centre(at) - thickness / 2 + (stacked ? 0 : index * own);
      const bottom = y(bases[at]);
      const top = y(bases[at] + value);
      if (stacked) bases[at] += value;
      return boxPath({ left, right: left + own, top, bottom });
    });
    frame.add(fillMark(columns.join(""), items[index].colour, curve.name));
  });
  frame.xAxis(
    box,
    labels.map((text, at) => [clipped(text, 26), centre(at)]),
    xTitle,
  );
  const tip = (/** @type {number} */ x) => {
    const at = clamp(Math.floor((x - box.left) / slot), 0, labels.length - 1);
    const lines = valueLines(items, series, at, unit);
    return { title: labels[at], lines: lines.filter((_, index) => series[index].values[at] !== null) };
  };
  return frame.finish({ ...box, tip });
}
