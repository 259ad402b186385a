// Every view of each kind of run, with its numbers compared to `poplake metrics`.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  analyze,
  card,
  exported,
  newFolder,
  openView,
  poplake,
  recorded,
  sample,
  viewsOf,
  withPage,
} from "./support/browser.js";
import { Lake } from "./support/service.js";
import { gpuTrace, regionTrace } from "./support/traces.js";

/** @import { Page } from "playwright-core" */
/** @import { Report } from "./support/browser.js" */

/** @type {Record<string, number>} */
const SCALES = { "": 1, "%": 0.01, GHz: 1, ns: 1, µs: 1e3, ms: 1e6, s: 1e9, B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };

/**
 * The text is the value, rounded to the digits that it has.
 * @param {string} text
 * @param {number | null} value
 * @param {string} what
 */
function assertShows(text, value, what) {
  if (value === null) return assert.equal(text, "n/a", what);
  const [, digits, decimals = "", exponent = "0", unit = ""] = text.match(
    /^(-?[\d,]+(?:\.(\d+))?)(?:e(-?\d+))?(?: (\S+?)(?:\/s)?)?$/,
  );
  const scale = SCALES[unit] * 10 ** Number(exponent);
  const error = Math.abs(Number(digits.replaceAll(",", "")) - value / scale);
  assert.ok(error <= 0.5001 * 10 ** -decimals.length, `${what}: ${text} for ${value}`);
}

/** @param {Page} page */
function shownMetrics(page) {
  return page.$$eval(
    ".pane .metrics td:not(.absent), .pane .tiles dd[data-metric]",
    (/** @type {HTMLTableCellElement[]} */ cells) =>
      cells.map((cell) => ({
        metric: cell.dataset.metric ?? cell.closest("tr").cells[0].dataset.metric,
        run:
          cell.closest("table")?.rows[0].cells[cell.cellIndex].dataset.run ??
          /** @type {HTMLSelectElement} */ (document.querySelector(".run-choice select")).value,
        text: cell.firstChild.textContent,
        value: cell.dataset.value ? Number(cell.dataset.value) : null,
      })),
  );
}

/**
 * @param {Page} page
 * @param {string} view
 */
async function assertDrawn(page, view) {
  assert.ok((await page.locator(".pane .card:visible, .pane .notice").count()) > 0, `${view} is empty`);
  const drawings = await page.$$eval(".pane .plot", (plots) =>
    plots.map((plot) =>
      [...plot.querySelectorAll("svg path[style]:not(.legend *)")].map((mark) => mark.getAttribute("d")).join(""),
    ),
  );
  for (const paths of drawings) assert.match(paths, /^(?!.*(NaN|Infinity))M/, `a plot of ${view}`);
  assert.doesNotMatch(await page.innerText(".pane"), /NaN|undefined|Infinity/, view);
}

/**
 * Clicks through all views, runs and plot options. Every metric must be shown, and rightly.
 * @param {Page} page
 * @param {Report} report
 * @param {{has: string[], lacks: string[]}} views
 */
async function tour(page, { metrics, out }, { has, lacks }) {
  const expected = new Map(metrics.map((row) => [`${row.run_id} ${row.metric}`, row.value]));
  const seen = new Set();
  const views = await viewsOf(page);
  assert.deepEqual(
    has.filter((view) => !views.includes(view)),
    [],
    "missing views",
  );
  assert.deepEqual(
    lacks.filter((view) => views.includes(view)),
    [],
    "views that do not apply",
  );
  for (const view of views) {
    await openView(page, view);
    const menu = page.locator(".pane .run-choice select");
    const runs = (await menu.isVisible()) ? await menu.locator("option").count() : 0;
    for (let index = 0; index < Math.max(1, runs); index++) {
      if (runs > 0) await menu.selectOption({ index });
      await assertDrawn(page, view);
      for (const { run, metric, text, value } of await shownMetrics(page)) {
        assert.equal(value, expected.get(`${run} ${metric}`), `${metric} in ${view}`);
        assertShows(text, value, metric);
        seen.add(`${run} ${metric}`);
      }
    }
    for (const option of await page.locator(".pane .controls [aria-pressed]").all()) {
      await option.click();
      await assertDrawn(page, view);
    }
  }
  assert.deepEqual(
    [...expected.keys()].filter((key) => !seen.has(key)),
    [],
    "metrics that no view shows",
  );
  for (const name of await page.$$eval("table[data-file]", (tables) => tables.map((table) => table.dataset.file))) {
    assert.ok(existsSync(join(out, `${name}.csv`)), `${name}.csv`);
  }
}

/**
 * @param {Page} page
 * @param {string} metric
 */
function metricText(page, metric) {
  return page
    .locator(`.pane tr:has(> [data-metric="${metric}"]) td`)
    .first()
    .evaluate((cell) => cell.firstChild.textContent);
}

test("an MPI series", async () => {
  const report = analyze(recorded("stencil_strong"));
  await withPage(report.file, async (page) => {
    const has = [
      "summary",
      "overview",
      "model",
      "scaling",
      "timeline",
      "iterations",
      "phases",
      "usage",
      "calls",
      "matrix",
      "waits",
      "glossary",
    ];
    await tour(page, report, { has, lacks: ["runtime", "domains", "counters", "hotspots"] });
    await openView(page, "scaling");
    assert.match(await card(page, "Speedup").textContent(), /Ideal/);
    assert.match(await card(page, "Projection to larger runs").locator("svg").textContent(), /Extrapolated/);
    const plotted = String(await exported(page, "Speedup", "CSV"))
      .split("\n")
      .filter((line) => line.includes(",Measured,"));
    const speedups = report.metrics.filter((row) => row.metric === "speedup").map((row) => row.value);
    assert.deepEqual(
      plotted.map((line) => Number(line.split(",")[2])),
      speedups,
    );
  });
});

test("a hybrid series, too short for a projection", async () => {
  const report = analyze(recorded("hybrid"));
  await withPage(report.file, async (page) => {
    await tour(page, report, { has: ["model", "runtime", "scaling", "timeline"], lacks: ["domains", "counters"] });
    await openView(page, "scaling");
    assert.equal(await card(page, "Projection to larger runs").count(), 0);
  });
});

test("a GPU run", async () => {
  const report = analyze(gpuTrace());
  await withPage(report.file, async (page) => {
    await tour(page, report, { has: ["model", "domains", "timeline", "calls"], lacks: ["scaling", "io", "matrix"] });
    await openView(page, "domains");
    assert.equal(await metricText(page, "device_parallel_efficiency"), "45.00 %");
    assert.equal(await metricText(page, "device_load_balance"), "75.00 %");
  });
});

test("an I/O run", async () => {
  const report = analyze(recorded("posix_io"));
  await withPage(report.file, async (page) => {
    await tour(page, report, { has: ["io"], lacks: ["scaling", "domains"] });
    await openView(page, "io");
    for (const title of ["I/O efficiency", "Time by operation", "Requests by size", "Files"]) {
      assert.equal(await card(page, title).count(), 1, title);
    }
  });
});

test("a region named like markup, in a run named like a formula", async () => {
  const region = "</script><img src=x>";
  const report = analyze(regionTrace("=1+1", region));
  await withPage(report.file, async (page) => {
    await tour(page, report, { has: ["regions", "timeline"], lacks: ["scaling", "io"] });
    await openView(page, "model");
    assert.equal(await metricText(page, "load_balance"), "75.00 %");
    assert.match(String(await exported(page, "Application efficiency", "CSV")), /^metric,'=1\+1\n/);
    await openView(page, "regions");
    assert.ok((await page.locator(".pane td").allTextContents()).includes(region));
    await openView(page, "timeline");
    await page.getByRole("button", { name: "By call" }).click();
    const legend = await card(page, "Threads over time")
      .locator(".legend")
      .evaluateAll((items) => items.map((item) => [item.textContent, getComputedStyle(item.firstElementChild).fill]));
    const colours = new Map(legend.map(([name, colour]) => [name, colour]));
    assert.ok(colours.has(region) && colours.has("MPI_Barrier"), String(legend));
    assert.notEqual(colours.get(region), colours.get("MPI_Barrier"));
    assert.ok(String(await exported(page, "Threads over time", "SVG")).includes("&lt;/script&gt;&lt;img src=x&gt;"));
    assert.equal(await page.locator("img").count(), 0);
  });
  assert.match(readFileSync(join(report.out, "regions.csv"), "utf8"), /^'=1\+1,.*<\/script><img src=x>/m);
});

test("profiles have a usage profile by function, and Projections by entry method", async () => {
  const cases = [
    ["other/tau", "Time by thread and function"],
    ["other/maqao", "Time by thread and function"],
    ["other/projections/ring.sts", "Time by thread and entry method"],
  ];
  for (const [input, title] of cases) {
    await withPage(analyze(sample(input)).file, async (page) => {
      await openView(page, "usage");
      await assertDrawn(page, "usage");
      const code = await page.locator(":is([data-file=hotspots], [data-file=regions]) td").first().textContent();
      assert.ok((await card(page, title).locator(".legend").allTextContents()).includes(code), `${code} of ${input}`);
    });
  }
});

test("a history's trends are drawn, zoom, and name each commit", async () => {
  const folder = newFolder();
  const lake = join(folder, "lake");
  for (const night of [1, 2, 3, 4, 5, 6]) {
    const labels = ["--label", "app=solver", "--label", `commit=c${night}`, "--time", `2026-03-0${night}T02:00:00Z`];
    poplake("ingest", regionTrace("solver", "solve", 80 + night), ...labels, "--lake", lake);
  }
  poplake("report", "--lake", lake, "--out", folder);
  await withPage(join(folder, "report.html"), async (page) => {
    await openView(page, "history");
    const image = card(page, "Trends").locator("image").first();
    const whole = await image.getAttribute("href");
    const bluePixels = await page.evaluate(async (src) => {
      const picture = Object.assign(new Image(), { src });
      await picture.decode();
      const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
      context.drawImage(picture, 0, 0);
      const { data } = context.getImageData(0, 0, picture.width, picture.height);
      return data.filter((red, at) => at % 4 === 0 && data[at + 2] - red > 100).length;
    }, whole);
    assert.ok(bluePixels > 1000, String(bluePixels));
    const { width, height } = await image.boundingBox();
    await image.hover({ position: { x: width - 60, y: height / 2 } });
    assert.match(await page.innerText("#tooltip"), /2026-03-06 02:00 c6/);
    await card(page, "Trends").getByRole("button", { name: "Zoom in" }).click();
    assert.notEqual(await image.getAttribute("href"), whole);
    assert.equal((await exported(page, "Trends", "PNG")).toString("latin1", 1, 4), "PNG");
  });
});

test("a small run's timeline has exact intervals, and a large one's says that it has bins", async () => {
  await withPage(analyze(recorded("pipeline")).file, async (page) => {
    await openView(page, "timeline");
    await card(page, "Threads over time").getByText("Every interval has its exact edges").waitFor();
    await page.getByRole("button", { name: "By call" }).click();
    const rows = String(await exported(page, "Threads over time", "CSV")).split("\n");
    const lake = new Lake();
    lake.run("ingest", recorded("pipeline"));
    const [call] = lake.sql("SELECT start_ns, end_ns FROM calls WHERE task = 2 AND name = 'MPI_Recv' LIMIT 1");
    assert.ok(rows.some((row) => row.startsWith(`rank 1,${call.start_ns},${call.end_ns},MPI_Recv,`)));
  });
  const large = join(newFolder(), "large.prv");
  const states = Array.from({ length: 40_000 }, (_, at) => `1:1:1:1:1:${at}:${at + 1}:${1 + (at % 2)}\n`);
  writeFileSync(large, `#Paraver (01/01/2025 at 00:00):40000_ns:1(1):1:1(1:1)\n${states.join("")}`);
  await withPage(analyze(large).file, async (page) => {
    await openView(page, "timeline");
    await card(page, "Threads over time")
      .getByText(/These are bins.*poplake view r/)
      .waitFor();
  });
});

test("the report draws calls under their thread as the explorer does, and tells their edges", async () => {
  const lake = new Lake();
  lake.run("ingest", recorded("pipeline"));
  const [call] = lake.sql("SELECT name, start_ns, end_ns FROM calls WHERE task = 1 ORDER BY start_ns - end_ns LIMIT 1");
  await withPage(analyze(recorded("pipeline")).file, async (page) => {
    await openView(page, "timeline");
    const names = card(page, "Threads over time").locator("svg text", { hasText: call.name.slice(0, 5) });
    const tips = [];
    for (const name of await names.all()) {
      await name.hover({ force: true });
      tips.push(await page.locator("#tooltip").textContent());
    }
    const edges = `From${call.start_ns} nsTo${call.end_ns} ns`;
    assert.equal(tips.filter((tip) => tip.startsWith(`rank 0${call.name}`) && tip.endsWith(edges)).length, 1);
  });
});
