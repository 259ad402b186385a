// What the gate says of the selected runs' histories.
import { request } from "./api.js";
import { badge, counted, element, make } from "./dom.js";

/** @typedef {{run_id: string, status: string, summary: string, suspect?: boolean}} Verdict */

/** @type {Verdict[]} The gravest first. */
let verdicts = [];

/** @param {URLSearchParams} selection */
export async function loadVerdicts(selection) {
  // A selection with nothing to judge is refused, and then there is no gate to show.
  const response = await request(`api/check?${selection}`).catch(() => null);
  /** @type {Verdict[]} */
  const all = response ? await response.json() : [];
  const alarms = all.filter(isAlarm);
  const calm = all.filter((verdict) => !isAlarm(verdict));
  verdicts = [...alarms, ...calm];
  element("gate").hidden = all.every((verdict) => verdict.status === "too_little_history");
  element("alarms").replaceChildren(...alarms.map(line));
  element("verdicts").replaceChildren(...calm.map(line));
  element("gate-summary").textContent = `${counted(calm.length, "verdict")} without alarm`;
}

/** @param {string} runId */
export function verdictBadge(runId) {
  const verdict = verdicts.find((verdict) => verdict.run_id === runId && verdict.status !== "too_little_history");
  return verdict ? Object.assign(statusBadge(verdict), { title: verdict.summary }) : "";
}

/** @param {Verdict} verdict */
const isAlarm = (verdict) => verdict.status === "regression" || Boolean(verdict.suspect);

/** @param {Verdict} verdict */
const line = (verdict) => make("li", {}, statusBadge(verdict), verdict.summary);

/** @param {Verdict} verdict */
function statusBadge(verdict) {
  if (verdict.status === "regression") return badge("regression", "critical");
  if (verdict.suspect) return badge("suspect", "attention");
  return badge(verdict.status.replaceAll("_", " "), verdict.status === "too_little_history" ? "" : "good");
}
