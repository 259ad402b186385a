// Says which runs and which part of them a card shows, and what it leaves out, once it is saved apart from the page.
import { all, one } from "./dom.js";

const MOST_NAMED_RUNS = 6;

/**
 * @param {HTMLElement} card
 * @param {boolean} savesTable whether its table is saved, and not its plot
 * @returns {Provenance}
 */
export function provenanceOf(card, savesTable) {
  const panel = /** @type {HTMLElement} */ (card.closest(".panel"));
  const ids = (card.dataset.runs ?? panel.dataset.runs ?? "").split(" ");
  const menu = all(one(document, "#pane", HTMLTemplateElement).content, ".run-choice option");
  const title = one(document, "h1", HTMLElement).textContent;
  const heading = panel.matches(".of-run") ? null : panel.querySelector("h3")?.textContent;
  return {
    runs: menu
      .filter((option) => ids.includes(option.getAttribute("value") ?? ""))
      .map((option) => option.dataset.name ?? ""),
    subject:
      heading ?? (menu.length > 0 ? title : `${title}, ${card.closest(".pane")?.querySelector("h2")?.textContent}`),
    focus: document.documentElement.dataset.focus,
    omissions: all(card, savesTable ? ".more" : ":scope > .more").map((note) => note.textContent),
  };
}

/**
 * The lines under a picture's title.
 * @param {Provenance} provenance
 */
export function provenanceLines({ runs, subject, focus, omissions }) {
  if (runs.length === 0) return [subject, ...omissions];
  const names = runs.length > MOST_NAMED_RUNS ? `${runs.length} of ${subject}` : runs.join(", ");
  return [`${runs.length > 1 ? "Runs" : "Run"}: ${names}. Part: ${focus ?? "the whole run"}.`, ...omissions];
}

/**
 * The rows with further columns that say whose they are. A table that has a column for each run names them already.
 * @param {Rows} rows
 * @param {Provenance} provenance
 * @param {boolean} namesRuns
 * @returns {Rows}
 */
export function withProvenance([header, ...rows], { runs, subject, focus, omissions }, namesRuns) {
  /** @type {[string, string][]} */
  const facts = [
    [runs.length === 0 ? "history" : runs.length > 1 ? "runs" : "run", namesRuns ? "" : runs.join(", ") || subject],
    ["scope", focus ?? (namesRuns || runs.length === 0 ? "" : "the whole run")],
    ["left_out", omissions.join(" ")],
  ];
  const known = facts.filter(([name, value]) => value !== "" && !header.includes(name));
  return [
    [...header, ...known.map(([name]) => name)],
    ...rows.map((row) => [...row, ...known.map(([, value]) => value)]),
  ];
}
