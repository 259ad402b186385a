// The box that follows the pointer over a plot.
import { html, one } from "./dom.js";
import { formatValue } from "./format.js";
import { clamp } from "./scales.js";

/**
 * @param {Tip | null} tip
 * @param {PointerEvent} [event]
 */
export function showTip(tip, event) {
  const tooltip = one(document, "#tooltip", HTMLElement);
  tooltip.hidden = !tip;
  if (!tip || !event) return;
  const lines = tip.lines.map(({ label, value, colour }) =>
    html("p", {}, colour ? html("i", { style: `background:${colour}` }) : "", label, html("b", {}, value ?? "")),
  );
  tooltip.replaceChildren(html("strong", {}, tip.title), ...lines);
  tooltip.style.left = "0";
  const fitsRight = event.clientX + tooltip.offsetWidth + 32 < innerWidth;
  tooltip.style.left = `${Math.max(0, event.clientX + (fitsRight ? 14 : -14 - tooltip.offsetWidth))}px`;
  tooltip.style.top = `${clamp(event.clientY + 14, 0, innerHeight - tooltip.offsetHeight - 4)}px`;
}

/**
 * A line for each curve, with its value at one place.
 * @param {LegendItem[]} items
 * @param {Curve[]} series
 * @param {number} at
 * @param {Unit} unit
 */
export function valueLines(items, series, at, unit) {
  return items.map(({ name, colour }, index) => ({
    label: name,
    colour,
    value: formatValue(series[index].values[at], unit),
  }));
}
