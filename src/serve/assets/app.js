// The service's page: browse runs, upload traces and run SQL. Text from the lake only ever becomes text nodes.

/** @typedef {{run_id: string, name: string, time: string, model: string, ranks: number, threads: number, duration_ns: number, partial: boolean, labels: Record<string, string>}} Run */

const SHOWN_ROWS = 500;
const REPORTED_RUNS = 200;
const REFRESH_MS = 10000;

/** @type {Run[]} */
let runs = [];
/** @type {Set<string>} */
const chosen = new Set();

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @param {string} id
 * @param {string} text
 */
function tell(id, text, isError = false) {
  element(id).textContent = text;
  element(id).classList.toggle("error", isError);
}

/**
 * @param {string} id where to show a failure
 * @param {() => Promise<void>} action
 */
const attempt = (id, action) => action().catch((error) => tell(id, error.message, true));

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(path, options);
  // Event values have 64 bits, so large numbers are kept as they were written.
  const exact = (
    /** @type {string} */ _,
    /** @type {unknown} */ value,
    /** @type {{source?: string}} */ context = {},
  ) => (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? (context.source ?? value) : value);
  const body = JSON.parse(await response.text(), exact);
  if (!response.ok) throw new Error(body.error ?? body.errors.join("\n"));
  return body;
}

/**
 * @param {string} id
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 */
function fill(id, headings, rows) {
  /** @type {(tag: string, cells: (string | Node)[]) => HTMLElement} */
  const row = (tag, cells) => {
    const line = document.createElement("tr");
    for (const content of cells) line.appendChild(document.createElement(tag)).append(content);
    return line;
  };
  element(id).replaceChildren(row("th", headings), ...rows.slice(0, SHOWN_ROWS).map((cells) => row("td", cells)));
}

/** @param {Run} run */
const labelsOf = (run) =>
  Object.entries(run.labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(" ");

/** @param {string[]} ids */
const reportOf = (ids) => `report?${new URLSearchParams(ids.map((id) => ["run", id]))}`;

function matching() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  return runs.filter((run) =>
    words.every((word) => `${run.name} ${run.model} ${labelsOf(run)}`.toLowerCase().includes(word)),
  );
}

function aimReport() {
  const ids =
    chosen.size > 0
      ? [...chosen]
      : matching()
          .slice(0, REPORTED_RUNS)
          .map((run) => run.run_id);
  element("report").setAttribute("href", reportOf(ids));
  element("report").textContent = `Report on ${ids.length} ${ids.length === 1 ? "run" : "runs"}`;
  element("report").hidden = ids.length === 0;
}

/** @param {Run} run */
function runRow(run) {
  const box = Object.assign(document.createElement("input"), {
    type: "checkbox",
    checked: chosen.has(run.run_id),
    ariaLabel: `Choose ${run.name}`,
  });
  box.addEventListener("change", () => {
    if (!chosen.delete(run.run_id)) chosen.add(run.run_id);
    aimReport();
  });
  const link = Object.assign(document.createElement("a"), {
    href: reportOf([run.run_id]),
    textContent: run.name + (run.partial ? " (partial)" : ""),
  });
  const time = run.time.slice(0, 16).replace("T", " ");
  return [
    box,
    link,
    time,
    run.model,
    `${run.ranks} × ${run.threads}`,
    `${(run.duration_ns / 1e9).toPrecision(4)} s`,
    labelsOf(run),
  ];
}

function showRuns() {
  const shown = matching();
  fill(
    "runs",
    ["", "Run", "Time (UTC)", "Model", "Ranks × threads", "Length", "Labels"],
    shown.slice(0, SHOWN_ROWS).map(runRow),
  );
  tell(
    "runs-status",
    runs.length === 0
      ? "The lake is empty."
      : `${Math.min(shown.length, SHOWN_ROWS)} of ${runs.length} runs, newest first`,
  );
  aimReport();
}

async function loadRuns() {
  const before = JSON.stringify(runs);
  runs = (await request("api/runs")).reverse();
  // Redrawing would take the focus away.
  if (runs.length === 0 || JSON.stringify(runs) !== before) showRuns();
}

async function upload() {
  const form = new FormData();
  for (const label of element("labels").value.split(/\s+/).filter(Boolean)) form.append("label", label);
  for (const file of Array.from(element("files").files ?? [])) form.append("file", file);
  tell("upload-status", "Ingesting…");
  const job = await request("api/runs?wait", { method: "POST", body: form });
  await loadRuns();
  tell("upload-status", `Ingested ${job.runs.join(", ")}`);
}

async function query() {
  tell("sql-status", "Running…");
  element("rows").replaceChildren();
  /** @type {Record<string, unknown>[]} */
  const rows = await request("api/sql", { method: "POST", body: element("sql").value });
  const text = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));
  fill(
    "rows",
    Object.keys(rows[0] ?? {}),
    rows.map((row) => Object.values(row).map(text)),
  );
  tell(
    "sql-status",
    `${rows.length} ${rows.length === 1 ? "row" : "rows"}${rows.length > SHOWN_ROWS ? `, of which ${SHOWN_ROWS} are shown` : ""}`,
  );
}

for (const [form, status, action] of /** @type {const} */ ([
  ["upload", "upload-status", upload],
  ["query", "sql-status", query],
])) {
  element(form).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(status, action);
  });
}
element("sql").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) attempt("sql-status", query);
});
element("filter").addEventListener("input", showRuns);
attempt("runs-status", loadRuns);
setInterval(() => attempt("runs-status", loadRuns), REFRESH_MS);
