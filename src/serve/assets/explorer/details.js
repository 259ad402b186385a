// The words beside the timeline: of a call, of a measured stretch, and in the tooltip.
import { counted, make } from "../dom.js";
import { exactly, grouped, roughly } from "./units.js";

/** @typedef {[string, string | null | undefined | false]} Fact */

const TREE_GROUPS = ["application", "hybrid", "openmp", "host", "device"];

/** @param {Fact[]} facts */
function factTable(facts) {
  const row = (/** @type {Fact} */ [name, value]) =>
    value ? [make("tr", {}, make("th", {}, name), make("td", {}, value))] : [];
  return make("table", {}, ...facts.flatMap(row));
}

/**
 * @param {TimeSpan} span
 * @returns {Fact[]}
 */
const edges = ({ start_ns, end_ns }) => [
  ["Start", exactly(start_ns)],
  ["End", exactly(end_ns)],
  ["Length", exactly(end_ns - start_ns)],
];

/**
 * @param {Counted} counters
 * @returns {Fact[]}
 */
const counts = ({ instructions, cycles }) => [
  ["Instructions", instructions !== null && grouped(instructions)],
  ["Cycles", cycles !== null && grouped(cycles)],
  ["IPC", instructions !== null && cycles ? (instructions / cycles).toFixed(2) : null],
];

/**
 * @param {Moment} moment
 * @param {boolean} isCall whether a call was chosen, and not the band above it
 */
export function momentDetails({ interval, calls, messages, callers, counters }, isCall) {
  const call = calls.at(-1);
  const names = calls.map(({ name }) => name);
  if (!isCall || !call) {
    if (!interval) return [];
    const facts = [...edges(interval), ...counts(interval)];
    return [make("h2", {}, interval.state), factTable([...facts, ["Inside", names.join("\n")]])];
  }
  const partners = call.kind === "region" ? [] : messages.map((message) => partner(message, call));
  /** @type {Fact[]} */
  const facts = [
    ["Where", `rank ${call.task - 1}, thread ${call.thread - 1}`],
    ...edges(call),
    ["Bytes", call.bytes !== null && grouped(call.bytes)],
    ["Bytes received", call.received_bytes !== null && grouped(call.received_bytes)],
    ["Partners", partners.join("\n")],
    ["Called from", callers.join("\n")],
    ["Inside", names.slice(0, -1).join("\n")],
    ...counts(counters),
  ];
  return [make("h2", {}, call.name), factTable(facts)];
}

/**
 * @param {MessageArrow} message
 * @param {CallSpan} call
 */
function partner(message, call) {
  const isSent = message.sender_task === call.task && message.sender_thread === call.thread;
  const [task, thread] = isSent
    ? [message.receiver_task, message.receiver_thread]
    : [message.sender_task, message.sender_thread];
  const direction = isSent ? "to" : "from";
  if (task === call.task && thread !== call.thread) return `${direction} thread ${thread - 1}`;
  return `${direction} rank ${task - 1}: ${grouped(message.bytes)} B, tag ${message.tag}`;
}

/**
 * @param {StretchResults} results
 * @param {string} run
 * @param {[number, number]} times
 */
export function stretchDetails(results, run, [from, to]) {
  const command = `poplake metrics --run ${run} --from ${from}ns --to ${to}ns`;
  const profile = results.profile.rows.map((row) => /** @type {Fact} */ ([row.name, roughly(row.time_ns)]));
  const source = (/** @type {string} */ title, /** @type {string} */ text) =>
    make("details", {}, make("summary", {}, title), make("pre", {}, text));
  return [
    make("h2", {}, `${roughly(to - from)} from ${roughly(from)}`),
    efficiencyTree(results),
    source("The SQL behind the tree", `-- ${command}\n${results.metrics_sql}`),
    make("h3", {}, "Time of all threads"),
    factTable(profile),
    source("The SQL behind the profile", results.profile.sql),
  ];
}

/** @param {StretchResults} results */
function efficiencyTree({ definitions, metrics }) {
  /** @type {Map<string | null, number>} Parents come before their children. */
  const depths = new Map();
  const rows = [];
  for (const { name, label, group, parent, unit } of definitions) {
    const { value, note } = metrics.find(({ metric }) => metric === name) ?? {};
    if (typeof value !== "number" || unit !== "efficiency" || !TREE_GROUPS.includes(group)) continue;
    depths.set(name, (depths.get(parent) ?? -1) + 1);
    const heading = make("th", {}, label);
    heading.style.paddingLeft = `${12 * (depths.get(name) ?? 0)}px`;
    const figure = make("td", { title: note ?? "" }, `${(100 * value).toFixed(1)}\u00a0%${note ? "*" : ""}`);
    rows.push(make("tr", {}, heading, figure));
  }
  return make("table", {}, ...rows);
}

/**
 * @param {import("../timeline/layout.js").Hit} hit
 * @param {string} colouring
 */
export function tip({ lane, isCall, item, summary }, colouring) {
  const spell = (/** @type {string} */ name) => {
    if (isCall || Number.isNaN(Number(name))) return name;
    if (colouring === "duration") return `useful for about ${roughly(Number(name))}`;
    return colouring === "ipc" ? `IPC about ${name}` : name;
  };
  if (item)
    return `${spell(item.name)}\n${roughly(item.end_ns - item.start_ns)} from ${exactly(item.start_ns)}\n${lane.label}`;
  if (!summary) return "";
  const what =
    lane.rows > 1 ? counted(lane.rows, "thread") : `${counted(Math.max(1, summary.count), "thing")} under a pixel`;
  const rare = summary.rare && summary.rare !== summary.mostly ? `, with ${spell(summary.rare)}` : "";
  const advice = lane.rows > 1 ? "Click the lane's name to unfold it." : "Zoom in to see them.";
  return `Summary of ${what}\nMostly ${spell(summary.mostly)}${rare}\n${lane.label}. ${advice}`;
}
