// The list of runs: selecting, ticking, reporting on and comparing them.
import { Latest, request, warningsOf } from "./api.js";
import { attempt, badge, counted, element, fillTable, make, tell } from "./dom.js";
import { loadVerdicts, verdictBadge } from "./verdicts.js";
import { selection } from "./words.js";

/**
 * @typedef {object} Run
 * @property {string} run_id
 * @property {string} name
 * @property {string} time
 * @property {string} model
 * @property {number} ranks
 * @property {number} threads
 * @property {number} duration_ns
 * @property {boolean} partial
 * @property {Record<string, string>} labels
 */

const SHOWN_RUNS = 500;
const TYPING_PAUSE_MS = 200;
const HEADINGS = ["", "Run", "Time (UTC)", "Model", "Ranks × threads", "Length", "Gate", "", "Labels"];

/** @type {Run[]} The selection, oldest first. */
let runs = [];
/** @type {Set<string>} Only ever runs of the selection. */
const ticked = new Set();
let drawn = "";
const listing = new Latest();
const comparing = new Latest();

export function startRuns() {
  let pause = 0;
  element("filter").addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(refreshRuns, TYPING_PAUSE_MS);
  });
  element("compare").addEventListener("click", () => attempt("runs-status", compare));
}

export const refreshRuns = () => attempt("runs-status", load);

async function load() {
  const signal = listing.next();
  try {
    const response = await request(`api/runs?${selection(element("filter").value)}`, { signal });
    runs = await response.json();
    describeSelection(warningsOf(response));
  } catch (error) {
    if (signal.aborted) return;
    runs = [];
    draw();
    throw error;
  }
  // Drawing again would take the focus away.
  if (JSON.stringify(runs) === drawn) return offerActions();
  draw();
  await loadVerdicts(selection(element("filter").value));
  draw();
}

/** @param {string} warnings */
function describeSelection(warnings) {
  const none = element("filter").value.trim() ? "No run matches." : "The lake is empty.";
  const cut = runs.length > SHOWN_RUNS ? `, of which ${SHOWN_RUNS} are shown` : "";
  const count = runs.length === 0 ? none : `${counted(runs.length, "run")}${cut}, newest first`;
  tell("runs-status", warnings ? `${count}\n${warnings}` : count, warnings ? "warning" : "");
}

function draw() {
  const shown = runs.slice(-SHOWN_RUNS).reverse();
  for (const id of ticked) {
    if (!shown.some((run) => run.run_id === id)) ticked.delete(id);
  }
  drawn = JSON.stringify(runs);
  fillTable("runs", shown.length > 0 ? HEADINGS : [], shown.map(row));
  offerActions();
}

/** @param {Run} run */
function row(run) {
  const box = make("input", { type: "checkbox", checked: ticked.has(run.run_id), ariaLabel: `Choose ${run.name}` });
  box.addEventListener("change", () => {
    if (!ticked.delete(run.run_id)) ticked.add(run.run_id);
    offerActions();
  });
  const name = make("span", {}, make("a", { href: `report?${naming([run])}`, title: run.run_id }, run.name));
  if (run.partial) name.append(" ", badge("partial", "attention"));
  const labels = Object.entries(run.labels).map(([key, value]) => `${key}=${value}`);
  return [
    box,
    name,
    minute(run),
    run.model,
    `${run.ranks} × ${run.threads}`,
    `${(run.duration_ns / 1e9).toPrecision(4)} s`,
    verdictBadge(run.run_id),
    make("a", { href: `view?${naming([run])}` }, "timeline"),
    labels.join(" "),
  ];
}

/** @param {Run} run */
const minute = (run) => run.time.slice(0, 16).replace("T", " ");

/** @param {Run[]} named */
const naming = (named) => new URLSearchParams(named.map((run) => ["run", run.run_id]));

/** Oldest first, so that the older run is the base. */
const tickedRuns = () => runs.filter((run) => ticked.has(run.run_id));

function offerActions() {
  const count = ticked.size || runs.length;
  element("report").hidden = count === 0;
  element("compare").hidden = ticked.size !== 2;
  element("comparison").hidden ||= ticked.size !== 2;
  if (count === 0) return;
  const parameters = ticked.size > 0 ? naming(tickedRuns()) : selection(element("filter").value);
  element("report").setAttribute("href", `report?${parameters}`);
  element("report").textContent = `Report on ${counted(count, "run")}`;
}

async function compare() {
  const [before, after] = tickedRuns();
  const parameters = new URLSearchParams({ before: before.run_id, after: after.run_id, format: "table" });
  const response = await request(`api/diff?${parameters}`, { signal: comparing.next() });
  element("diff").textContent = await response.text();
  element("comparison-title").textContent =
    `From ${before.name} (${minute(before)}) to ${after.name} (${minute(after)})`;
  element("comparison").hidden = false;
}
