// A plot or a table as a picture that stands on its own.
import { all, html, svg } from "./dom.js";
import { textWidth } from "./marks.js";

const PICTURE_MARGIN = 16;
const PICTURE_TITLE = 22;
const FOOTNOTE_LINE = 17;
/** Browsers refuse larger canvases. */
const LONGEST_PNG_SIDE = 16000;
const DRAWING_STYLES = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "stroke-linejoin",
  "opacity",
  "fill-opacity",
];
const TEXT_STYLES = ["fill", "font-size", "font-weight"];

/** @typedef {{marks: Element[], width: number, height: number}} Picture */

/**
 * A plot with the styles written into it, since the file has no style sheet.
 * @param {SVGSVGElement} root
 * @returns {Picture}
 */
export function plotPicture(root) {
  const copy = /** @type {SVGSVGElement} */ (root.cloneNode(true));
  const originals = all(root, "path, text");
  all(copy, "path, text").forEach((mark, index) => {
    const style = getComputedStyle(originals[index]);
    mark.removeAttribute("style");
    for (const name of mark.tagName === "text" ? TEXT_STYLES : DRAWING_STYLES)
      mark.setAttribute(name, style.getPropertyValue(name));
  });
  return { marks: [...copy.children], width: root.viewBox.baseVal.width, height: root.viewBox.baseVal.height };
}

/**
 * A table as the browser laid it out, with its footnotes.
 * @param {HTMLTableElement} table
 * @returns {Picture}
 */
export function tablePicture(table) {
  table.parentElement?.scrollTo(0, 0);
  const origin = table.getBoundingClientRect();
  /** @type {Element[]} */
  const marks = [];
  for (const part of all(table, "td, td i")) {
    const { left, top, width, height } = part.getBoundingClientRect();
    const [x, y] = [left - origin.left, top - origin.top];
    const style = getComputedStyle(part);
    const fill = part.matches("i") ? style.backgroundColor : style.getPropertyValue("--fill");
    if (fill)
      marks.push(svg("rect", { x: x + 1, y: y + 1, width: Math.max(0, width - 2), height: height - 2, rx: 3, fill }));
    else if (table.matches(".records")) marks.push(svg("rect", { x, y, width, height: 1, fill: style.borderTopColor }));
  }
  const walker = document.createTreeWalker(table, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
    if (!node.parentElement?.checkVisibility() || !node.data.trim()) continue;
    const style = getComputedStyle(node.parentElement);
    const font = { fill: style.color, "font-size": style.fontSize, "font-weight": style.fontWeight };
    for (const { text, bounds } of textLines(node)) {
      marks.push(
        svg("text", { x: bounds.left - origin.left, y: bounds.top + bounds.height * 0.8 - origin.top, ...font }, text),
      );
    }
  }
  const footnotes = all(table.closest(".card") ?? table, ".footnotes li");
  const font = { fill: getComputedStyle(table).color, "font-size": 11 };
  const lines = footnotes.flatMap((note, index) => wrapped(`${index + 1}. ${note.textContent}`, origin.width));
  marks.push(
    ...lines.map((text, index) => svg("text", { y: origin.height + (index + 1) * FOOTNOTE_LINE, ...font }, text)),
  );
  return { marks, width: origin.width, height: origin.height + lines.length * FOOTNOTE_LINE };
}

/**
 * @param {string} text
 * @param {number} width
 */
function wrapped(text, width) {
  const [first, ...words] = text.split(" ");
  const lines = [first];
  for (const word of words) {
    if (textWidth(`${lines.at(-1)} ${word}`) > width) lines.push(word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines;
}

/**
 * The lines into which the browser broke a text.
 * @param {Text} node
 */
function textLines(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  if (range.getClientRects().length <= 1) return [{ text: node.data, bounds: range.getBoundingClientRect() }];
  /** @type {{text: string, bounds: DOMRect}[]} */
  const lines = [];
  let offset = 0;
  for (const character of node.data) {
    range.setStart(node, offset);
    range.setEnd(node, (offset += character.length));
    const bounds = range.getBoundingClientRect();
    const line = lines.at(-1);
    if (line && bounds.top < line.bounds.bottom - 2) line.text += character;
    else lines.push({ text: character, bounds });
  }
  return lines;
}

/**
 * @param {Picture} picture
 * @param {string} title
 * @param {string[]} notes paragraphs under the title
 * @param {HTMLElement} card
 */
export function framed(picture, title, notes, card) {
  const style = getComputedStyle(card);
  const lines = notes.flatMap((note) => wrapped(note, picture.width));
  const heading = PICTURE_MARGIN + PICTURE_TITLE + lines.length * FOOTNOTE_LINE + 10;
  const width = Math.ceil(Math.max(picture.width, ...lines.map((line) => textWidth(line)))) + 2 * PICTURE_MARGIN;
  const height = heading + Math.ceil(picture.height) + PICTURE_MARGIN;
  const content = svg("g", { transform: `translate(${PICTURE_MARGIN} ${heading})` });
  for (const mark of picture.marks) content.append(mark);
  const titleFont = { fill: style.color, "font-size": 15, "font-weight": 600 };
  const noteFont = { fill: style.getPropertyValue("--muted"), "font-size": 11 };
  const note = (/** @type {string} */ text, /** @type {number} */ index) =>
    svg(
      "text",
      { x: PICTURE_MARGIN, y: PICTURE_MARGIN + PICTURE_TITLE + 11 + index * FOOTNOTE_LINE, ...noteFont },
      text,
    );
  return svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": style.fontFamily },
    svg("rect", { width, height, fill: style.backgroundColor }),
    svg("text", { x: PICTURE_MARGIN, y: PICTURE_MARGIN + 13, ...titleFont }, title),
    ...lines.map(note),
    content,
  );
}

/** @param {SVGSVGElement} picture */
export function svgBlob(picture) {
  // XML cannot hold the control characters that a name may have.
  const text = new XMLSerializer().serializeToString(picture).replace(/[\p{Cc}\ufffe\uffff]/gu, " ");
  return new Blob([text], { type: "image/svg+xml" });
}

/**
 * @param {SVGSVGElement} picture
 * @returns {Promise<Blob>}
 */
export async function pngBlob(picture) {
  const image = new Image();
  image.src = URL.createObjectURL(svgBlob(picture));
  await image.decode();
  const scale = Math.min(2, LONGEST_PNG_SIDE / Math.max(image.width, image.height));
  const canvas = html("canvas", { width: Math.floor(image.width * scale), height: Math.floor(image.height * scale) });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("the picture is too large")))),
  );
}
