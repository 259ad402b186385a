// The ingests of uploads and the inbox, with each file's outcome in words.
import { request } from "./api.js";
import { badge, element, make } from "./dom.js";

/**
 * @typedef {object} Outcome
 * @property {string} source
 * @property {string} name
 * @property {string} run_id
 * @property {"ingested" | "already_ingested" | "replaced"} outcome
 * @property {string[]} differences
 *
 * @typedef {object} Job
 * @property {number} id
 * @property {string} source
 * @property {"queued" | "running" | "done" | "failed"} status
 * @property {Outcome[]} outcomes
 * @property {string[]} errors
 * @property {string[]} warnings
 * @property {number | null} progress
 * @property {boolean} is_from_inbox
 * @property {string} received
 */

const SHOWN_JOBS = 50;

/** @type {Map<number, () => void>} How to send this page's own uploads again, to replace their runs. */
export const replacers = new Map();
let drawn = "";

/** @returns {Promise<Job[]>} The newest first. */
export async function refreshJobs() {
  const text = await (await request("api/jobs")).text();
  /** @type {Job[]} */
  const jobs = JSON.parse(text);
  if (text !== drawn) element("jobs").replaceChildren(...jobs.slice(0, SHOWN_JOBS).flatMap(lines));
  drawn = text;
  return jobs;
}

/** @param {Job} job */
export const isPending = (job) => job.status === "queued" || job.status === "running";

/** @param {Job} job */
function lines(job) {
  const origin = ` (${job.is_from_inbox ? "inbox, " : ""}${job.received.slice(11, 16)} UTC)`;
  const line = (/** @type {(string | Node)[]} */ ...parts) =>
    make("li", {}, ...parts, make("span", { className: "status" }, origin));
  if (isPending(job)) {
    const share = job.progress === null ? "" : ` ${Math.round(100 * job.progress)} %`;
    return [line(badge(job.status === "queued" ? "waiting" : `reading${share}`, ""), job.source)];
  }
  // A different reading has its own line, with a button.
  const differing = job.outcomes.filter((outcome) => outcome.differences.length > 0);
  const warnings = job.warnings.filter((warning) => !differing.some((outcome) => warning.includes(outcome.run_id)));
  return [
    ...job.errors.map((error) => line(badge("refused", "critical"), error)),
    ...job.outcomes.map((outcome) => line(...inWords(outcome, replacers.get(job.id)))),
    ...warnings.map((warning) => line(badge("warning", "attention"), warning)),
  ];
}

/**
 * @param {Outcome} outcome
 * @param {(() => void) | undefined} replace
 */
function inWords({ source, name, run_id, outcome, differences }, replace) {
  const link = make("a", { href: `report?run=${encodeURIComponent(run_id)}` }, name);
  if (outcome === "ingested") return [badge("ingested", "good"), `${source} is now the run `, link];
  if (outcome === "replaced") return [badge("read again", "good"), `${source} has replaced the run `, link];
  const known = [`${source} was in the lake already, as `, link];
  if (differences.length === 0) return [badge("nothing new", ""), ...known];
  const button = replace ? [make("button", { onclick: replace }, "Read it again")] : [];
  return [badge("differs", "attention"), ...known, `, which was read ${differences.join(", and ")}.`, ...button];
}
