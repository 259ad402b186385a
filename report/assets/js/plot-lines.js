// Curves over the size of the run, with the ideal, the range of repeats and the projection.
import { svg } from "./dom.js";
import { formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { boxPath, clipped, fillMark, label, lineMark, linePath, markerPath } from "./marks.js";
import { seriesColour } from "./palette.js";
import { extentOf, linearScale, logScale, logTicks, powerTicks, ticksAround } from "./scales.js";

const MOST_MARKERS = 32;

/**
 * @param {LinesChart} chart
 * @returns {Plot}
 */
export function linesPlot(chart) {
  const rows = () => [
    [chart.xTitle, "series", "median", "min", "max", "extrapolated"],
    ...chart.series.flatMap(({ name, values, low, high, projected }) =>
      chart.labels.map((size, at) => [
        size,
        name,
        values[at],
        (low ?? values)[at],
        (high ?? values)[at],
        projected?.[at] ?? null,
      ]),
    ),
  ];
  return { draw: ({ width }) => drawLines(chart, width), rows };
}

/**
 * @param {Curve} curve
 * @param {number} index
 */
function curveColour(curve, index) {
  return curve.ideal ? "var(--muted)" : seriesColour(index);
}

/**
 * @param {LinesChart} chart
 * @param {number} width
 */
function drawLines(chart, width) {
  const frame = new Frame(width);
  frame.legend(
    chart.series.map((curve, shape) => ({
      name: curve.name,
      colour: curveColour(curve, shape),
      shape,
      dashed: curve.ideal,
    })),
  );
  const box = { left: 54, right: width - 4, top: frame.top, bottom: frame.top + (width > 700 ? 240 : 190) };
  const xs = sizePositions(chart.sizes, [box.left + 18, box.right - 18]);
  shadeExtrapolation(frame, box, chart, xs);
  const y = valueAxis(frame, box, chart);
  frame.xAxis(
    box,
    chart.labels.map((text, at) => [clipped(text, 20), xs[at]]),
    chart.xTitle,
  );
  // The first curve is the parent of the others, and goes on top.
  for (const [index, curve] of [...chart.series.entries()].reverse()) frame.add(...curveMarks(curve, index, xs, y));
  return frame.finish({ ...box, tip: (x) => linesTip(chart, xs, x) });
}

/**
 * @param {number[]} sizes
 * @param {Span} pixels
 */
function sizePositions(sizes, pixels) {
  const rising = sizes.every((size, at) => size > (sizes[at - 1] ?? 0));
  if (rising) return sizes.map(logScale(extentOf(sizes), pixels));
  return [...sizes.keys()].map(linearScale([0, sizes.length - 1], pixels));
}

/**
 * @param {Frame} frame
 * @param {Box} box
 * @param {LinesChart} chart
 */
function valueAxis(frame, box, { series, unit, logY }) {
  const [low, high] = extentOf(
    series.flatMap((curve) => [curve.values, curve.low ?? [], curve.high ?? [], curve.projected ?? []].flat()),
  );
  if (logY && low > 0 && high / low > 3) {
    // Powers of two suit speedups, but are no round times.
    const ticks = unit === "ns" ? logTicks([low, high]) : powerTicks([low, high]);
    return frame.yAxis(box, ticks, unit, logScale);
  }
  // Efficiencies that all lie near 100 % would be one flat line on an axis from 0.
  /** @type {Span} */
  const span = unit === "efficiency" ? [low > 0.5 ? Math.min(0.9, low - 0.03) : 0, Math.max(1, high)] : [0, high];
  return frame.yAxis(box, ticksAround(span, 6), unit);
}

/**
 * @param {Frame} frame
 * @param {Box} box
 * @param {LinesChart} chart
 * @param {number[]} xs
 */
function shadeExtrapolation(frame, box, chart, xs) {
  if (!chart.series.some((curve) => curve.projected)) return;
  const left = Math.max(box.left, ...xs.filter((_, at) => chart.series.some((curve) => curve.values[at] !== null)));
  frame.add(
    svg("path", { d: boxPath({ ...box, left }), class: "ground" }),
    label("Extrapolated", left + 8, box.bottom - 8, "start", "strong"),
  );
}

/**
 * @param {Curve} curve
 * @param {number} index
 * @param {number[]} xs
 * @param {import("./scales.js").Scale} y
 */
function curveMarks(curve, index, xs, y) {
  const colour = curveColour(curve, index);
  const points = (/** @type {Values} */ values) =>
    values.flatMap((value, at) => (value === null ? [] : [/** @type {Span} */ ([xs[at], y(value)])]));
  const measured = points(curve.values);
  if (curve.ideal) return [lineMark(linePath(measured), colour, curve.name, "dashed thin")];
  const highs = points(curve.high ?? []);
  const ranges = points(curve.low ?? []).map(([x, low], at) => `M${x - 3} ${low}h6m-3 0V${highs[at][1]}m-3 0h6`);
  const fitted = points(curve.projected ?? []);
  const marked = measured.length <= MOST_MARKERS ? measured : [];
  const start = measured.slice(-1).filter(([x]) => fitted.length > 0 && x < fitted[0][0]);
  return [
    lineMark(linePath([...start, ...fitted]), colour, curve.name, "dashed"),
    lineMark(ranges.join(""), colour, curve.name, "thin"),
    lineMark(linePath(measured), colour, curve.name),
    fillMark(marked.map(([x, at]) => markerPath(index, x, at)).join(""), colour, curve.name),
  ];
}

/**
 * @param {LinesChart} chart
 * @param {number[]} xs
 * @param {number} x
 * @returns {Tip}
 */
function linesTip({ series, unit, labels, xTitle }, xs, x) {
  const distances = xs.map((position) => Math.abs(position - x));
  const at = distances.indexOf(Math.min(...distances));
  const describe = (/** @type {Curve} */ { values, low, high, projected }) => {
    if (values[at] === null && projected) return `${formatValue(projected[at], unit)}, extrapolated`;
    const range =
      low && high && low[at] !== high[at] ? ` (${formatValue(low[at], unit)} to ${formatValue(high[at], unit)})` : "";
    return formatValue(values[at], unit) + range;
  };
  const lines = series.map((curve, index) => ({
    label: curve.name,
    value: describe(curve),
    colour: curveColour(curve, index),
  }));
  return { title: `${xTitle}: ${labels[at]}`, lines };
}
