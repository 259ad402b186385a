// Colours as the theme has them now.

const DARK_INK = "#0b1018";
const LIGHT_INK = "#ffffff";
/** Of 255. */
const DARKEST_UNDER_DARK_INK = 110;

const colourParser = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {string} colour CSS, which may be a variable of theme.css */
export function resolvedColour(colour) {
  const [, variable] = /^var\((.+)\)$/.exec(colour) ?? [];
  return variable ? getComputedStyle(document.documentElement).getPropertyValue(variable) : colour;
}

/**
 * A colour for text that can be read on this one.
 * @param {string} ground
 */
export function readableOn(ground) {
  // A canvas gives back any opaque colour as #rrggbb.
  colourParser.fillStyle = resolvedColour(ground);
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(String(colourParser.fillStyle).slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < DARKEST_UNDER_DARK_INK ? LIGHT_INK : DARK_INK;
}
