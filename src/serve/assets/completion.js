// Completes the names of tables and columns in the query box.
import { element, make } from "./dom.js";

const OFFERED = 8;
const SHORTEST_START = 2;

/** @param {string[]} names */
export function offerCompletions(names) {
  const known = [...new Set(names)].sort((a, b) => a.length - b.length || a.localeCompare(b));
  const box = element("sql");
  box.addEventListener("input", () => {
    const buttons = candidates(known).map((name) =>
      make("button", { type: "button", onclick: () => take(name) }, name),
    );
    element("completions").replaceChildren(...buttons);
  });
  box.addEventListener("keydown", (event) => {
    const [best] = candidates(known);
    // Without an offer, Tab moves on as everywhere.
    if (event.key !== "Tab" || event.shiftKey || !best || !element("completions").hasChildNodes()) return;
    event.preventDefault();
    take(best);
  });
}

/** The part of a name before the cursor. */
function typed() {
  const box = element("sql");
  return /\w*$/.exec(box.value.slice(0, box.selectionStart ?? 0))?.[0] ?? "";
}

/** @param {string[]} known */
function candidates(known) {
  const start = typed().toLowerCase();
  if (start.length < SHORTEST_START) return [];
  return known.filter((name) => name.startsWith(start) && name !== start).slice(0, OFFERED);
}

/** @param {string} name */
function take(name) {
  const box = element("sql");
  const cursor = box.selectionStart ?? 0;
  box.setRangeText(name, cursor - typed().length, cursor, "end");
  box.focus();
  element("completions").replaceChildren();
}
