// The run's findings, each a link to the view that shows it.
import { request } from "../api.js";
import { make } from "../dom.js";
import { addressOf } from "./view.js";

/** @typedef {import("./view.js").View} View */

/**
 * @typedef {object} Finding
 * @property {string} cause
 * @property {string} headline
 * @property {string} location
 * @property {string} evidence
 * @property {[number, number] | null} seen_ns
 */

/** @type {Record<string, Partial<View>>} */
const SHOWN_BY = {
  serial_code: { colour: "phase" },
  uneven_work: { colour: "phase" },
  uneven_speed: { colour: "ipc" },
  noise: { colour: "duration" },
  dependences: { colour: "call", show: ["iterations", "critical-path"] },
  network: { colour: "call", show: ["iterations", "messages"] },
  io: { colour: "call" },
  start_up: { colour: "call" },
  host_bound: { colour: "call", show: ["iterations", "messages"] },
  device_transfers: { colour: "call" },
};

/**
 * @param {string} run
 * @param {(view: View) => void} open
 */
export async function findingList(run, open) {
  /** @type {Finding[]} */
  const findings = await (await request(`api/findings?${new URLSearchParams({ run })}`)).json();
  const item = (/** @type {Finding} */ finding) => {
    const view = viewOf(run, finding);
    const link = make("a", { href: addressOf(view) }, finding.headline);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      open(view);
    });
    return make("li", { title: finding.evidence }, link, make("div", {}, finding.location));
  };
  const healthy = make("p", { className: "status" }, "No cause takes a notable share of this run.");
  return [make("h2", {}, "Findings"), findings.length > 0 ? make("ol", {}, ...findings.map(item)) : healthy];
}

/**
 * @param {string} run
 * @param {Finding} finding
 * @returns {View}
 */
function viewOf(run, { cause, seen_ns }) {
  const plain = { run, beside: "", rows: null, colour: "state", show: ["iterations"], marked: null, chosen: null };
  return { ...plain, times: seen_ns, ...SHOWN_BY[cause] };
}
