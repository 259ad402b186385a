// Times and counts for people.

/** @type {[string, number][]} */
const UNITS = [
  ["s", 1e9],
  ["ms", 1e6],
  ["µs", 1e3],
  ["ns", 1],
];

/** @param {number} ns */
export const unitOf = (ns) => UNITS.find(([, length]) => Math.abs(ns) >= length) ?? UNITS[UNITS.length - 1];

/**
 * To three digits.
 * @param {number} ns
 */
export function roughly(ns) {
  const [unit, length] = unitOf(ns);
  return `${Number((ns / length).toPrecision(3))} ${unit}`;
}

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en-US");

/** @param {number} ns */
export const exactly = (ns) => `${grouped(ns)} ns`;
