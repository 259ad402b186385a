// The query box, its result, and the tables and recipes beside it.
import { Latest, request } from "./api.js";
import { offerCompletions } from "./completion.js";
import { attempt, counted, element, fillTable, make, tell } from "./dom.js";

/**
 * @typedef {object} Relation
 * @property {string} name
 * @property {"table" | "view"} kind
 * @property {boolean} is_recipe
 * @property {string} meaning
 * @property {{name: string, type: string, meaning: string}[]} columns
 */

const SHOWN_ROWS = 500;

const querying = new Latest();

export function startSql() {
  element("query").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt("sql-status", showRows);
  });
  element("sql").addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) attempt("sql-status", showRows);
  });
  element("cancel").addEventListener("click", () => {
    querying.next();
    element("cancel").hidden = true;
    tell("sql-status", "Cancelled.");
  });
  for (const button of document.querySelectorAll("[data-download]")) {
    const format = button.getAttribute("data-download") ?? "";
    button.addEventListener("click", () => attempt("sql-status", () => download(format)));
  }
  attempt("sql-status", listRelations);
}

/**
 * Runs the query in the box, in place of any that is still running.
 * @param {string} format
 */
async function run(format) {
  const signal = querying.next();
  tell("sql-status", "Running…");
  element("cancel").hidden = false;
  try {
    const response = await request(`api/sql?format=${format}`, { method: "POST", body: element("sql").value, signal });
    return await response.blob();
  } finally {
    if (!signal.aborted) element("cancel").hidden = true;
  }
}

async function showRows() {
  element("rows").replaceChildren();
  const [header, ...rows] = (await (await run("lines")).text()).trimEnd().split("\n");
  fillTable(
    "rows",
    JSON.parse(header),
    rows.slice(0, SHOWN_ROWS).map((row) => JSON.parse(row)),
  );
  const cut = rows.length > SHOWN_ROWS ? `, of which ${SHOWN_ROWS} are shown; a download has all` : "";
  tell("sql-status", counted(rows.length, "row") + cut);
}

/** @param {string} format */
async function download(format) {
  const link = make("a", { href: URL.createObjectURL(await run(format)), download: `query.${format}` });
  link.click();
  URL.revokeObjectURL(link.href);
  tell("sql-status", `Saved as ${link.download}.`);
}

async function listRelations() {
  /** @type {Relation[]} */
  const relations = await (await request("api/tables")).json();
  const groups = {
    Recipes: relations.filter((relation) => relation.is_recipe),
    Tables: relations.filter((relation) => relation.kind === "table"),
    Views: relations.filter((relation) => relation.kind === "view" && !relation.is_recipe),
  };
  for (const [title, members] of Object.entries(groups)) {
    element("relations").append(make("h3", {}, title), ...members.map(entry));
  }
  offerCompletions(relations.flatMap((relation) => [relation.name, ...relation.columns.map((column) => column.name)]));
}

/** @param {Relation} relation */
function entry({ name, meaning, columns }) {
  const query = () => {
    element("sql").value = `SELECT * FROM ${name} LIMIT 100`;
    attempt("sql-status", showRows);
  };
  const terms = columns.flatMap((column) => [
    make("dt", { title: column.type }, column.name),
    make("dd", {}, column.meaning),
  ]);
  return make(
    "details",
    {},
    make("summary", {}, name),
    make("p", {}, meaning),
    make("button", { type: "button", onclick: query, ariaLabel: `Query ${name}` }, "Query"),
    make("dl", {}, ...terms),
  );
}
