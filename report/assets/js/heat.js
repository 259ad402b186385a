// Tiles shaded by an amount, with their key.
import { svg } from "./dom.js";
import { formatValue } from "./format.js";
import { boxPath, fillMark, label } from "./marks.js";
import { clamp, extentOf, linearScale, logScale } from "./scales.js";

const HEAT_STEPS = 9;
const HEAT_KEY_STEP = 16;
/** The room that the key needs to the right of the tiles. */
export const HEAT_KEY_WIDTH = 90;

/**
 * @param {import("./frame.js").Frame} frame
 * @param {Box} box
 * @param {(Box & {amount: number})[]} tiles
 * @param {Unit} unit
 */
export function drawHeat(frame, box, tiles, unit) {
  const [least, most] = extentOf(tiles.map(({ amount }) => amount).filter((amount) => amount > 0));
  const isLog = most / least > 100;
  const heat = isLog ? logScale([least, most], [0, HEAT_STEPS - 1]) : linearScale([0, most], [0, HEAT_STEPS - 1]);
  const paths = Array.from({ length: HEAT_STEPS }, () => "");
  for (const tile of tiles) paths[Math.round(clamp(heat(tile.amount), 0, HEAT_STEPS - 1))] += boxPath(tile);
  frame.add(svg("path", { d: boxPath(box), class: "ground" }), ...paths.map(heatMark));
  frame.add(...heatKey(box, formatValue(isLog ? least : 0, unit), formatValue(most, unit), isLog));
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
 * @param {Box} box
 * @param {string} least
 * @param {string} most
 * @param {boolean} isLog
 */
function heatKey(box, least, most, isLog) {
  const left = box.right + 14;
  const bottom = box.top + HEAT_STEPS * HEAT_KEY_STEP;
  const swatches = Array.from({ length: HEAT_STEPS }, (_, step) => {
    const top = bottom - (step + 1) * HEAT_KEY_STEP;
    return heatMark(boxPath({ left, right: left + 12, top, bottom: top + HEAT_KEY_STEP }), step);
  });
  const ends = [label(most, left + 18, box.top + 12, "start"), label(least, left + 18, bottom - 4, "start")];
  return [...swatches, ...ends, label(isLog ? "log scale" : "", left, bottom + 18, "start")];
}
