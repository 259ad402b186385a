// Small made-up traces with round times.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { newFolder } from "./browser.js";

const MS = 1_000_000;

/**
 * @param {string} name
 * @param {Record<string, string[]>} files their lines, by extension
 */
function write(name, files) {
  const stem = join(newFolder(), name);
  for (const [ending, lines] of Object.entries(files)) writeFileSync(`${stem}.${ending}`, `${lines.join("\n")}\n`);
  return `${stem}.prv`;
}

/**
 * @param {number} type
 * @param {string} label
 * @param {Record<number, string>} values
 */
function eventType(type, label, values) {
  return [
    "EVENT_TYPE",
    `0 ${type} ${label}`,
    "VALUES",
    "0 End",
    ...Object.entries(values).map((pair) => pair.join(" ")),
    "",
  ];
}

/**
 * The events that enter and leave `value` of `type`, with times in ms.
 * @param {number} task
 * @param {number} thread
 * @param {number} from
 * @param {number} to
 * @param {number} type
 * @param {number} value
 */
function span(task, thread, from, to, type, value) {
  const event = (/** @type {number} */ time, /** @type {number} */ now) =>
    `2:0:1:${task}:${thread}:${time * MS}:${type}:${now}`;
  return [event(from, value), event(to, 0)];
}

/** @param {string[]} records */
function byTime(records) {
  return records.sort((a, b) => Number(a.split(":")[5]) - Number(b.split(":")[5]));
}

/**
 * Two ranks compute in one region for 80 and 40 ms, then meet in a barrier that ends at 100 ms.
 * @param {string} name
 * @param {string} region
 * @param {number} [longer] in place of the 80
 */
export function regionTrace(name, region, longer = 80) {
  const rank = (/** @type {number} */ task, /** @type {number} */ busy) => [
    `1:0:1:${task}:1:0:${busy * MS}:1`,
    ...span(task, 1, 0, busy, 60000019, 1),
    `1:0:1:${task}:1:${busy * MS}:${100 * MS}:5`,
    ...span(task, 1, busy, 100, 50000002, 8),
  ];
  return write(name, {
    prv: [
      `#Paraver (01/02/2026 at 12:00):${100 * MS}_ns:1(2):1:2(1:1,1:1),1`,
      "c:1:1:2:1:2",
      ...byTime([...rank(1, longer), ...rank(2, 40)]),
    ],
    pcf: [
      ...["STATES", "0 Idle", "1 Running", "5 Synchronization", ""],
      ...eventType(50000002, "MPI Collective Comm", { 8: "MPI_Barrier" }),
      ...eventType(60000019, "User function", { 1: region }),
    ],
  });
}

/** As nsys2prv writes them: over 100 ms, two ranks' GPUs copy for 10 ms, then run a kernel for 60 and 30 ms. */
export function gpuTrace() {
  const rank = (/** @type {number} */ task, /** @type {number} */ end) => [
    ...span(task, 1, 10, 20, 63000000, 1),
    ...span(task, 2, 10, 20, 63000001, 5),
    ...span(task, 2, 20, end, 63000006, 1),
    ...span(task, 1, 25, end, 63000000, 2),
    ...span(task, 1, end + 5, 100, 50000002, 10),
  ];
  return write("gpu_2", {
    prv: [`#Paraver (01/02/2026 at 12:00):${100 * MS}_ns:0:1:2(2:1,2:1)`, ...byTime([...rank(1, 80), ...rank(2, 50)])],
    pcf: [
      ...eventType(63000000, "CUDA library call", { 1: "cudaMemcpy", 2: "cudaDeviceSynchronize" }),
      ...eventType(63000001, "CUDA memcpy kernel", { 5: "CUDA memcpy Host-to-Device" }),
      ...eventType(63000006, "CUDA kernel", { 1: "relax" }),
      ...eventType(50000002, "MPI Collective Comm", { 10: "MPI_Allreduce" }),
    ],
    row: [
      "LEVEL NODE SIZE 1",
      "node1",
      "",
      "LEVEL THREAD SIZE 4",
      "THREAD 1.1.1",
      "CUDA-D0.S7",
      "THREAD 1.2.1",
      "CUDA-D1.S7",
    ],
  });
}
