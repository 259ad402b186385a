// The explorer's page. Every action changes the view, and the view alone decides what is loaded and drawn.
import { Latest, request } from "../api.js";
import { attempt, element, make, tell } from "../dom.js";
import { startTheme } from "../theme.js";
import { Scale, drawAxis } from "./axis.js";
import { palette } from "./colours.js";
import { momentDetails, stretchDetails, tip } from "./details.js";
import { findingList } from "./findings.js";
import { listen } from "./gestures.js";
import { Panel } from "./panel.js";
import { readView, saveView } from "./view.js";

/** @typedef {import("./view.js").View} View */

const SHORTEST_NS = 20;
const ROOM_FOR_CONTROLS = 260;
const ROWS_AROUND_A_FIND = 16;
const OTHER_RUNS = 200;

let view = readView();
/** @type {Panel[]} */
let panels = [];
/** @type {CallSpan | undefined} */
let chosenCall;
let isLoading = false;
let explained = "";
let listed = "";
const explaining = new Latest();

const pictures = () => panels.flatMap((panel) => panel.picture ?? []);
const duration = () => Math.max(1, ...pictures().map((picture) => picture.duration_ns));
const scale = () => new Scale(view.times ?? [0, duration()], element("stage").clientWidth);

/**
 * @param {Partial<View>} changes
 * @param {boolean} [mayContinue]
 */
function change(changes, mayContinue = false) {
  view = { ...view, ...changes };
  saveView(view, mayContinue);
  show();
}

function show() {
  showControls();
  arrangePanels();
  draw();
  attempt("status", load);
}

function showControls() {
  element("colour").value = view.colour;
  element("beside").value = view.beside;
  element("all-rows").hidden = !view.rows;
  for (const button of document.querySelectorAll("[data-show]")) {
    button.ariaPressed = String(view.show.includes(button.getAttribute("data-show") ?? ""));
  }
}

function arrangePanels() {
  const wanted = JSON.stringify([view.run, view.beside]);
  if (element("panels").dataset.runs === wanted) return;
  element("panels").dataset.runs = wanted;
  panels = [new Panel(view.run, false)];
  if (view.beside) panels.push(view.beside === "ideal" ? new Panel(view.run, true) : new Panel(view.beside, false));
  element("panels").replaceChildren(...panels.map((panel) => panel.element));
}

/** One request at a time: while it is on its way the old picture is stretched, and then the newest view is asked for. */
async function load() {
  if (isLoading) return;
  isLoading = true;
  element("stage").ariaBusy = "true";
  try {
    for (let loaded = ""; loaded !== JSON.stringify([view, scale()]); draw()) {
      loaded = JSON.stringify([view, scale()]);
      const room = (innerHeight - ROOM_FOR_CONTROLS) / panels.length;
      // Two whole runs share the axis of the longer, which only their first pictures tell.
      const times = view.times ?? (panels.length > 1 && pictures().length > 0 ? [0, duration()] : null);
      await Promise.all(panels.map((panel) => panel.load(view, scale().width, room, times)));
    }
    describe(pictures()[0]);
    attempt("status", explain);
    attempt("status", listFindings);
  } finally {
    isLoading = false;
    element("stage").ariaBusy = "false";
  }
}

function draw() {
  if (pictures().length === 0) return;
  const colours = palette(pictures(), view.colour);
  drawAxis(/** @type {HTMLCanvasElement} */ (document.getElementById("axis")), scale());
  panels.forEach((panel, index) => panel.draw(scale(), colours, index === view.chosen?.panel ? chosenCall : undefined));
  const entries = colours.legend.map(([name, colour]) => {
    const swatch = make("i", {});
    swatch.style.background = colour;
    return make("span", { title: name }, swatch, name);
  });
  element("legend").replaceChildren(...entries);
  drawMark(view.marked);
}

/** @param {[number, number] | null} times */
function drawMark(times) {
  const { left, outerWidth } = scale();
  const [from, to] = (times ?? [0, 0]).map((time) => Math.max(left, Math.min(outerWidth, scale().x(time))));
  element("marked").hidden = from === to;
  Object.assign(element("marked").style, { left: `${from}px`, width: `${to - from}px` });
}

/**
 * Says what the picture leaves out.
 * @param {RunPicture} picture
 */
function describe(picture) {
  element("title").textContent = picture.name;
  document.title = `${picture.name} · poplake`;
  element("report").setAttribute("href", `report?run=${picture.run_id}`);
  const notes = [];
  if (picture.lanes.some(({ band, calls }) => band.summary || calls.summary)) {
    notes.push("The flatter, paler stretches are summaries of what is narrower than a pixel or folded into one lane.");
  }
  if (picture.lanes.every(({ band }) => band.items.length === 0 && !band.summary)) {
    notes.push(`Nothing here has a colour by ${view.colour}.`);
  }
  if (view.beside === "ideal" && picture.ideal_runtime_ns === null) notes.push("The run has no replay.");
  const overlays = {
    messages: picture.messages,
    "critical-path": picture.critical_path,
    iterations: picture.iterations,
  };
  for (const [name, marks] of Object.entries(overlays).filter(([name]) => view.show.includes(name))) {
    if (!marks) notes.push(`Zoom in to see the ${name.replace("-", " ")}.`);
    if (marks?.length === 0) notes.push(`There is nothing to show of the ${name.replace("-", " ")} here.`);
  }
  tell("status", notes.join(" "));
}

async function listFindings() {
  const run = pictures()[0].run_id;
  if (run === listed) return;
  listed = run;
  element("findings").replaceChildren(...(await findingList(run, (wanted) => change(wanted))));
}

/** Fills the side with the chosen call or the marked stretch. */
async function explain() {
  const { chosen, marked } = view;
  const subject = JSON.stringify([view.run, chosen, marked]);
  if (subject === explained) return;
  explained = subject;
  const signal = explaining.next();
  const run = (panels[chosen?.panel ?? 0] ?? panels[0]).run;
  const ask = async (/** @type {string} */ route, /** @type {Record<string, string>} */ parameters) =>
    (await request(`api/timeline/${route}?${new URLSearchParams({ run, ...parameters })}`, { signal })).json();
  const details = element("details");
  chosenCall = undefined;
  details.replaceChildren(make("p", { className: "status" }, chosen || marked ? "Measuring…" : "Nothing is chosen."));
  if (chosen) {
    /** @type {Moment} */
    const moment = await ask("moment", { row: String(chosen.row), time: `${chosen.time}ns`, call: chosen.call });
    if (chosen.call) chosenCall = moment.calls.at(-1);
    details.replaceChildren(...momentDetails(moment, chosen.call !== ""));
  } else if (marked) {
    const results = await ask("stretch", { from: `${marked[0]}ns`, to: `${marked[1]}ns` });
    const zoom = make("button", { onclick: () => change({ times: marked }) }, "Zoom to it");
    details.replaceChildren(...stretchDetails(results, run, marked), zoom);
  }
  draw();
}

/**
 * Whole nanoseconds within the run, as long as asked for if there is room.
 * @param {number} from
 * @param {number} to
 * @returns {[number, number] | null} null for the whole run
 */
function within(from, to) {
  const length = Math.round(Math.max(SHORTEST_NS, to - from));
  const start = Math.round(Math.max(0, Math.min(duration() - length, (from + to - length) / 2)));
  return length >= duration() ? null : [start, start + length];
}

/** @param {TimeSpan} span */
function around({ start_ns, end_ns }) {
  const margin = (end_ns - start_ns) / 2;
  return within(start_ns - margin, end_ns + margin);
}

/** @param {MouseEvent} event */
function under(event) {
  const x = event.clientX - element("stage").getBoundingClientRect().left;
  const hits = panels.map((panel) => panel.under(event, scale()));
  const panel = hits.findIndex(Boolean);
  return { panel, hit: hits[panel], time: Math.floor(scale().time(x)), isOnName: x < scale().left };
}

/** @param {MouseEvent} event */
function hover(event) {
  const { hit, isOnName } = under(event);
  const box = element("tip");
  box.textContent = hit ? (isOnName ? hit.lane.label : tip(hit, view.colour)) : "";
  box.hidden = box.textContent === "";
  box.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${Math.min(event.clientY + 16, innerHeight - box.offsetHeight - 4)}px`;
}

/** @param {MouseEvent} event */
function click(event) {
  const { panel, hit, time, isOnName } = under(event);
  if (!hit) return;
  const { lane, item, isCall } = hit;
  if (lane.rows > 1) return change({ rows: [lane.first_row, lane.rows] });
  if (isOnName || panels[panel].isIdeal) return;
  const chosen = item && { panel, row: lane.first_row, time, call: isCall ? item.name : "" };
  change({ chosen: chosen ?? null, marked: null }, true);
}

/** @param {MouseEvent} event */
function doubleClick(event) {
  const { hit, time, isOnName } = under(event);
  const reach = (scale().to - scale().from) / 50;
  if (hit && !isOnName) change({ times: hit.item ? around(hit.item) : within(time - reach, time + reach) });
}

/** @param {number} steps */
function scrollRows(steps) {
  if (!view.rows) return scrollBy(0, 60 * steps);
  const [first, count] = view.rows;
  const moved = first + steps * Math.ceil(count / 2);
  change({ rows: [Math.max(0, Math.min(pictures()[0].rows - count, moved)), count] }, true);
}

/** @param {boolean} wantsLongest */
async function search(wantsLongest) {
  const parameters = new URLSearchParams({ run: panels[0].run, name: element("name").value });
  const { chosen } = view;
  if (!wantsLongest) parameters.set("after", `${chosenCall?.start_ns ?? chosen?.time ?? scale().from}ns`);
  if (!wantsLongest && chosen) parameters.set("row", String(chosen.row));
  /** @type {CallSpan | null} */
  const call = await (await request(`api/timeline/find?${parameters}`)).json();
  if (!call) return tell("status", `There is no ${wantsLongest ? "" : "later "}call of that name.`, "warning");
  const isInSight = pictures()[0].lanes.some((lane) => lane.first_row === call.row && lane.rows === 1);
  const firstRow = Math.max(0, call.row - ROWS_AROUND_A_FIND / 2);
  change({
    times: around(call),
    rows: isInSight ? view.rows : [firstRow, ROWS_AROUND_A_FIND],
    chosen: { panel: 0, row: call.row, time: call.start_ns, call: call.name },
    marked: null,
  });
}

async function offerOtherRuns() {
  /** @type {{run_id: string, name: string, time: string}[]} */
  const runs = await (await request(`api/runs?last=${OTHER_RUNS}`)).json();
  const option = (/** @type {(typeof runs)[0]} */ run) =>
    make("option", { value: run.run_id }, `${run.name}, ${run.time.slice(0, 10)}`);
  element("beside").append(...runs.reverse().map(option));
  showControls();
}

function start() {
  startTheme(draw);
  listen(element("stage"), {
    scale,
    move: (from, to) => change({ times: within(from, to) }, true),
    mark([from, to], isFinal) {
      /** @type {[number, number]} */
      const marked = [Math.max(0, Math.floor(from)), Math.min(duration(), Math.ceil(to))];
      if (isFinal && marked[0] < marked[1]) change({ marked, chosen: null });
      else drawMark(marked);
    },
    clear: () => change({ marked: null, chosen: null }),
    scrollRows,
    hover,
    click,
    doubleClick,
  });
  element("stage").addEventListener("pointerleave", () => (element("tip").hidden = true));
  element("colour").addEventListener("change", () => change({ colour: element("colour").value }));
  element("beside").addEventListener("change", () => change({ beside: element("beside").value }));
  element("whole").addEventListener("click", () => change({ times: null }));
  element("all-rows").addEventListener("click", () => change({ rows: null }));
  for (const button of document.querySelectorAll("[data-show]")) {
    const name = button.getAttribute("data-show") ?? "";
    const toggled = () =>
      view.show.includes(name) ? view.show.filter((shown) => shown !== name) : [...view.show, name];
    button.addEventListener("click", () => change({ show: toggled() }));
  }
  element("search").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt("status", () => search(event.submitter?.getAttribute("value") === "longest"));
  });
  addEventListener("resize", show);
  addEventListener("popstate", () => {
    view = readView();
    show();
  });
  show();
  attempt("status", offerOtherRuns);
}

start();
