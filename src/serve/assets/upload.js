// Sends the chosen files, and follows their job to its end.
import { refusal } from "./api.js";
import { attempt, counted, element, tell } from "./dom.js";
import { isPending, refreshJobs, replacers } from "./jobs.js";
import { refreshRuns } from "./runs.js";
import { labels } from "./words.js";

/** @typedef {import("./jobs.js").Job} Job */

const POLL_MS = 300;

/** @type {File[]} */
let chosen = [];

export function startUpload() {
  for (const input of [element("files"), element("folder")]) {
    input.addEventListener("change", () => {
      chosen = Array.from(input.files ?? []);
      const names = chosen.slice(0, 6).map((file) => file.name);
      tell("upload-status", `${counted(chosen.length, "file")}: ${names.join(", ")}${chosen.length > 6 ? ", …" : ""}`);
    });
  }
  element("upload").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt("upload-status", async () => ingest(form(), "api/runs"));
  });
}

function form() {
  if (chosen.length === 0) throw new Error("Choose files or a folder first.");
  const data = new FormData();
  for (const label of labels(element("labels").value)) data.append("label", label);
  for (const file of chosen) data.append("file", file, file.webkitRelativePath || file.name);
  return data;
}

/**
 * @param {FormData} data
 * @param {string} address
 */
async function ingest(data, address) {
  tell("upload-status", "Sending…");
  const { id } = await send(data, address).finally(() => (element("upload-progress").hidden = true));
  replacers.set(id, () => attempt("upload-status", () => ingest(data, "api/runs?replace")));
  tell("upload-status", "Ingesting…");
  const job = await ended(id);
  await refreshRuns();
  tell("upload-status", summary(job), job.errors.length > 0 ? "error" : "");
}

/**
 * Only XMLHttpRequest tells how much has been sent.
 * @param {FormData} data
 * @param {string} address
 * @returns {Promise<Job>}
 */
function send(data, address) {
  const bar = /** @type {HTMLProgressElement} */ (document.getElementById("upload-progress"));
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.upload.onprogress = (event) => Object.assign(bar, { hidden: false, max: event.total, value: event.loaded });
    sending.onerror = () => reject(new Error("The upload was cut off. It may be larger than the service takes."));
    sending.onload = () => {
      if (sending.status === 202) resolve(JSON.parse(sending.responseText));
      else reject(new Error(refusal(sending.responseText, sending.statusText)));
    };
    sending.open("POST", address);
    sending.send(data);
  });
}

/** @param {number} id */
async function ended(id) {
  for (;;) {
    const job = (await refreshJobs()).find((job) => job.id === id);
    if (!job) throw new Error("The service was restarted. Send the files again.");
    if (!isPending(job)) return job;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** @param {Job} job */
function summary(job) {
  const count = (/** @type {string} */ wanted) => job.outcomes.filter(({ outcome }) => outcome === wanted).length;
  /** @type {[number, string][]} */
  const counts = [
    [count("ingested"), "ingested"],
    [count("replaced"), "read again"],
    [count("already_ingested"), "in the lake already"],
    [job.errors.length, "refused"],
  ];
  return counts.flatMap(([number, fate]) => (number > 0 ? `${number} ${fate}` : [])).join(", ");
}
