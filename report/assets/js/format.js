// Numbers in plots, as src/number.rs writes them in tables.

const UNIT_STEPS = {
  ns: ["ns", "µs", "ms", "s"],
  bytes: ["B", "kB", "MB", "GB", "TB", "PB"],
  bytes_per_second: ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"],
};

/**
 * The divisor and the sign of the unit that suits a value.
 * @param {number} value
 * @param {Unit} unit
 * @returns {[number, string]}
 */
function displayUnit(value, unit) {
  if (unit === "efficiency" || unit === "share") return [0.01, " %"];
  if (unit === "ghz") return [1, " GHz"];
  if (unit === "count" || unit === "ratio") return [1, ""];
  const names = UNIT_STEPS[unit];
  let step = 0;
  while (Math.abs(value) >= 999.5 * 1000 ** step && step + 1 < names.length) step++;
  return [1000 ** step, ` ${names[step]}`];
}

/**
 * @param {number | null | undefined} value
 * @param {Unit} unit
 */
export function formatValue(value, unit) {
  if (value === null || value === undefined) return "n/a";
  if (unit === "count") return value.toLocaleString("en-US");
  const needsExponent = value !== 0 && (Math.abs(value) < 0.01 || Math.abs(value) >= 1e9);
  if (unit === "ratio" && needsExponent) return value.toExponential(2).replace("+", "");
  const [divisor, sign] = displayUnit(value, unit);
  const size = Math.abs(value / divisor);
  const significant = size >= 99.95 || (divisor === 1 && Number.isInteger(size)) ? 0 : size >= 9.995 ? 1 : 2;
  return (value / divisor).toFixed(unit in UNIT_STEPS ? significant : 2) + sign;
}

/**
 * Labels in one unit, with as many digits as tell them apart.
 * @param {number[]} ticks
 * @param {Unit} unit
 */
export function formatTicks(ticks, unit) {
  const [divisor, sign] = displayUnit(Math.max(...ticks.map(Math.abs)), unit);
  /** @type {Intl.NumberFormatOptions} */
  const style = unit === "count" ? { notation: "compact", maximumSignificantDigits: 4 } : { maximumFractionDigits: 9 };
  const format = new Intl.NumberFormat("en-US", style);
  return ticks.map((tick) => format.format(tick / divisor) + sign);
}

/**
 * A stretch of time, with enough digits to show its length.
 * @param {Span} span
 */
export function formatSpan([start, end]) {
  const [divisor, sign] = displayUnit(end, "ns");
  const digits = Math.min(9, Math.max(0, 1 - Math.floor(Math.log10((end - start || 1) / divisor))));
  return `${(start / divisor).toFixed(digits)} to ${(end / divisor).toFixed(digits)}${sign}`;
}

/** @param {number | null} fraction of which a change from 0 has none */
export function formatChange(fraction) {
  if (fraction === null) return "";
  return `${fraction > 0 ? "+" : ""}${(fraction * 100).toFixed(1)} %`;
}
