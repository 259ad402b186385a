// From values to pixels.

/** @typedef {(value: number) => number} Scale */

/**
 * @param {Span} domain
 * @param {Span} pixels
 * @returns {Scale}
 */
export function linearScale([low, high], [from, to]) {
  return (value) => (high === low ? (from + to) / 2 : from + ((value - low) / (high - low)) * (to - from));
}

/**
 * @param {Span} domain
 * @param {Span} pixels
 * @returns {Scale}
 */
export function logScale([low, high], pixels) {
  const scale = linearScale([Math.log(low), Math.log(high)], pixels);
  return (value) => scale(Math.log(value));
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least `rough`.
 * @param {number} rough
 */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough * 0.999) ?? 10);
}

/**
 * About `count` round values that cover a span, and so may lie just outside it.
 * @param {Span} span
 * @param {number} count
 * @param {number} [leastStep]
 */
export function ticksAround([low, high], count, leastStep = 0) {
  const end = high > low ? high : low + (Math.abs(low) * 0.05 || 1);
  const step = Math.max(leastStep, roundStep((end - low) / Math.max(1, count)));
  const first = Math.floor(low / step + 1e-6);
  const last = Math.max(first + 1, Math.ceil(end / step - 1e-6));
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step + 0);
}

/**
 * Powers of two that cover a span of positive values, or all but a sliver of it.
 * @param {Span} span
 */
export function powerTicks([low, high]) {
  const first = Math.floor(Math.log2(low) + 0.1);
  const octaves = Math.max(1, Math.ceil(Math.log2(high) - 0.1) - first);
  const step = Math.ceil(octaves / 7);
  return Array.from({ length: Math.ceil(octaves / step) + 1 }, (_, index) => 2 ** (first + index * step));
}

/**
 * Round values that cover a span of positive ones on a logarithmic axis: 1, 2, 5 and so on, or powers of ten.
 * @param {Span} span
 */
export function logTicks([low, high]) {
  const first = Math.floor(Math.log10(low));
  const decades = Math.floor(Math.log10(high)) - first + 2;
  const factors = high / low > 300 ? [1] : [1, 2, 5];
  const values = Array.from({ length: decades }, (_, index) =>
    factors.map((factor) => factor * 10 ** (first + index)),
  ).flat();
  const start = Math.max(
    0,
    values.findLastIndex((value) => value <= low),
  );
  return values.slice(
    start,
    Math.max(
      start + 1,
      values.findIndex((value) => value >= high),
    ) + 1,
  );
}

/**
 * The least and largest of the known values; 0 and 1 if there is none.
 * @param {Values} values
 * @returns {Span}
 */
export function extentOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 1];
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
