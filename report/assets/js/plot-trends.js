// A history's metrics over its commits: one small plot each, the first of them wide.
import { formatChange, formatValue } from "./format.js";
import { Frame } from "./frame.js";
import { clipped, fillMark, label, lineMark, markerPath, textWidth } from "./marks.js";
import { seriesColour } from "./palette.js";
import { clamp, linearScale } from "./scales.js";
import { TREND_COLOUR, trendImage } from "./trend-image.js";

const MEDIAN_KEY = { name: "Median of a commit's runs", colour: TREND_COLOUR, shape: 0 };
const CHANGE_KEY = { name: "Change point", colour: seriesColour(5), dashed: true };
const LABEL_KEY = { name: "Label change", colour: seriesColour(3), shape: 2 };
const ACCEPTED_KEY = { name: "Accepted", colour: seriesColour(2), shape: 3 };

/**
 * @param {TrendsChart} chart
 * @returns {Plot}
 */
export function trendsPlot(chart) {
  const { times, commits, trends } = chart;
  const describe = (/** @type {Span} */ range) => {
    const [first, last] = visiblePoints(range);
    return `${(last - first + 1).toLocaleString("en-US")} of ${times.length.toLocaleString("en-US")} points`;
  };
  const rows = () => [
    ["time", "commit", ...trends.map((trend) => trend.name)],
    ...times.map((time, at) => [time, commits[at], ...trends.map((trend) => trend.values[at])]),
  ];
  return {
    draw: (viewport) => drawTrends(chart, viewport),
    rows,
    zoom: { key: chart.zoom, extent: [-0.5, times.length - 0.5], least: 4, describe },
  };
}

/**
 * @param {Span} range
 * @returns {Span}
 */
function visiblePoints([from, to]) {
  return [Math.max(0, Math.ceil(from)), Math.floor(to)];
}

/**
 * @param {TrendsChart} chart
 * @param {Viewport} viewport
 */
function drawTrends(chart, { width, range }) {
  const frame = new Frame(width);
  frame.legend([MEDIAN_KEY, CHANGE_KEY, LABEL_KEY, ACCEPTED_KEY]);
  const columns = width > 620 ? 2 : 1;
  const rows = [chart.trends.slice(0, 1)];
  for (let start = 1; start < chart.trends.length; start += columns)
    rows.push(chart.trends.slice(start, start + columns));
  const areas = rows.flatMap((trends, row) => {
    const { top } = frame;
    const span = row === 0 ? width : width / columns;
    frame.top += row === 0 ? 250 : 174;
    return trends.map((trend, column) => {
      const left = column * span;
      frame.add(label(clipped(trend.name, 50), left, top + 10, "start", "strong"));
      return drawTrend(frame, { left, right: left + span, top: top + 20, bottom: frame.top - 10 }, chart, trend, range);
    });
  });
  return frame.finish(...areas);
}

/**
 * @param {Frame} frame
 * @param {Box} outer
 * @param {TrendsChart} chart
 * @param {TrendLine} trend
 * @param {Span} range
 * @returns {Area}
 */
function drawTrend(frame, outer, chart, trend, range) {
  const [first, last] = visiblePoints(range);
  const isVisible = (/** @type {{point: number}} */ { point }) => point >= first && point <= last;
  const { image, box } = trendImage(trend, chart.times, range, outer);
  frame.add(image);

  const x = linearScale(range, [box.left, box.right]);
  const changes = trend.changes.filter(isVisible);
  const marks = chart.marks.filter(isVisible);
  drawChanges(frame, box, changes, x);
  drawLabelsAndAcceptances(frame, box, marks, x);

  const pointAt = linearScale([box.left, box.right], range);
  const tip = (/** @type {number} */ pixel) => {
    // Where points are denser than pixels, the pointer snaps to one with a story.
    const near = [...changes, ...marks].find(({ point }) => Math.abs(x(point) - pixel) < 3);
    return trendTip(chart, trend, near?.point ?? clamp(Math.round(pointAt(pixel)), first, last));
  };
  return { ...box, tip };
}

/**
 * A line at each change point, with its size where there is room.
 * @param {Frame} frame
 * @param {Box} box
 * @param {TrendLine["changes"]} changes
 * @param {import("./scales.js").Scale} x
 */
function drawChanges(frame, box, changes, x) {
  let free = box.left;
  for (const { point, change } of changes) {
    frame.add(lineMark(`M${x(point)} ${box.top}V${box.bottom}`, CHANGE_KEY.colour, CHANGE_KEY.name, "dashed thin"));
    const half = textWidth(formatChange(change)) / 2;
    const centre = clamp(x(point), box.left + half, box.right - half);
    if (centre - half < free) continue;
    free = centre + half + 6;
    const text = label(formatChange(change), centre, box.top - 3, "middle");
    text.style.fill = CHANGE_KEY.colour;
    frame.add(text);
  }
}

/**
 * Label changes along the bottom, accepted points along the top.
 * @param {Frame} frame
 * @param {Box} box
 * @param {TrendsChart["marks"]} marks
 * @param {import("./scales.js").Scale} x
 */
function drawLabelsAndAcceptances(frame, box, marks, x) {
  const rows = [
    { key: LABEL_KEY, own: marks.filter((mark) => mark.labels.length > 0), y: box.bottom - 4 },
    { key: ACCEPTED_KEY, own: marks.filter((mark) => mark.accepted), y: box.top + 6 },
  ];
  for (const { key, own, y } of rows) {
    frame.add(fillMark(own.map(({ point }) => markerPath(key.shape, x(point), y)).join(""), key.colour, key.name));
  }
}

/**
 * @param {TrendsChart} chart
 * @param {TrendLine} trend
 * @param {number} at
 * @returns {Tip}
 */
function trendTip({ times, commits, marks }, { name, unit, values, low, high, changes }, at) {
  /** @type {Tip["lines"]} */
  const lines = [{ label: name, value: formatValue(values[at], unit), colour: MEDIAN_KEY.colour }];
  if (low[at] !== high[at])
    lines.push({ label: "Repeats", value: `${formatValue(low[at], unit)} to ${formatValue(high[at], unit)}` });
  const step = changes.find(({ point }) => point === at);
  if (step) lines.push({ label: CHANGE_KEY.name, value: formatChange(step.change), colour: CHANGE_KEY.colour });
  const mark = marks.find(({ point }) => point === at);
  lines.push(...(mark?.labels ?? []).map((text) => ({ label: text, colour: LABEL_KEY.colour })));
  if (mark?.accepted) lines.push({ label: "Accepted as the new normal", colour: ACCEPTED_KEY.colour });
  return { title: `${times[at]} ${commits[at]}`, lines };
}
