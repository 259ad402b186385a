// What a reader can do with a report.
import assert from "node:assert/strict";
import { test } from "node:test";
import { analyze, card, exported, openView, recorded, viewsOf, withPage } from "./support/browser.js";
import { regionTrace } from "./support/traces.js";

/** @import { Locator, Page } from "playwright-core" */

const { file, metrics } = analyze(recorded("stencil_strong"));

/** @param {string} metric */
const valuesOf = (metric) => metrics.filter((row) => row.metric === metric).map((row) => row.value);

/**
 * @param {Page} page
 * @param {string} metric
 */
const cellsOf = (page, metric, scope = ".pane") => page.locator(`${scope} tr:has(> [data-metric="${metric}"]) td`);

test("findings are ranked by gain, and lead to the card that shows them", () =>
  withPage(analyze(recorded("pipeline")).file, async (page) => {
    const costs = await page.$$eval(".pane .cost", (all) => all.map((cost) => Number(cost.dataset.value)));
    assert.ok(costs.length > 0);
    assert.deepEqual(
      costs,
      costs.toSorted((a, b) => b - a),
    );
    const link = page.locator(".pane .findings a").first();
    const title = await link.textContent();
    const key = await link.getAttribute("data-card");
    await link.click();
    assert.equal(await page.textContent(".pane h2"), title);
    assert.equal(await page.locator(".pane .card.evidence").getAttribute("data-card"), key);
    await page.goBack();
    await page.waitForSelector(".pane[data-view=summary]");
  }));

test("the keyboard walks a table and opens a metric's details", () =>
  withPage(file, async (page) => {
    await openView(page, "model");
    await cellsOf(page, "parallel_efficiency").first().focus();
    for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    const details = await page.innerText("dialog[open]");
    const value = `${(valuesOf("load_balance")[1] * 100).toFixed(2)} %`;
    for (const text of [
      "load_balance",
      value,
      "stencil_strong_2",
      "Likely causes",
      "Next steps",
      "The SQL behind it",
    ]) {
      assert.ok(details.includes(text), `${text} in ${details}`);
    }
    assert.match(await page.textContent("dialog pre"), /select/i);
    await page.keyboard.press("Escape");
    assert.equal(await page.locator("dialog[open]").count(), 0);
  }));

test("thresholds recolour at once, are remembered and can be reset", () =>
  withPage(file, async (page) => {
    const grades = () =>
      cellsOf(page, "parallel_efficiency").evaluateAll((cells) => cells.map((cell) => cell.className));
    const expected = (/** @type {number} */ critical, /** @type {number} */ attention) =>
      valuesOf("parallel_efficiency").map((value) =>
        value < critical ? "critical" : value < attention ? "attention" : "good",
      );
    assert.deepEqual(await grades(), expected(0.6, 0.85));
    await page.getByRole("button", { name: "Thresholds" }).click();
    await page.fill("[name=critical]", "99.5");
    assert.deepEqual(await grades(), expected(0.995, 0.995));
    assert.notDeepEqual(await grades(), expected(0.6, 0.85));
    await page.reload();
    assert.deepEqual(await grades(), expected(0.995, 0.995));
    await page.getByRole("button", { name: "Thresholds" }).click();
    await page.getByRole("button", { name: "Reset" }).click();
    assert.deepEqual(await grades(), expected(0.6, 0.85));
  }));

test("all time plots share one zoom, by pointer and by keyboard", () =>
  withPage(file, async (page) => {
    await openView(page, "timeline");
    const axes = () =>
      page.$$eval(".pane .canvas", (plots) =>
        plots.map((plot) =>
          [...plot.querySelectorAll("text")]
            .map((text) => text.textContent)
            .filter((text) => /^[\d.]+ [nµm]?s$/.test(text))
            .join(),
        ),
      );
    const whole = await axes();
    assert.equal(whole.length, 3);
    const { x, y, width, height } = await page.locator(".pane .canvas").first().boundingBox();
    await page.mouse.move(x + width * 0.5, y + height / 2);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.6, y + height / 2);
    await page.mouse.up();
    const zoomed = await axes();
    assert.notEqual(zoomed[0], whole[0]);
    assert.deepEqual(zoomed, [zoomed[0], zoomed[0], zoomed[0]]);
    await page.mouse.move(x + width * 0.7, y + height / 2);
    assert.match(await page.innerText("#tooltip"), /From\s+\d+ ns\s+To\s+\d+ ns/);
    await page.locator(".pane .canvas").last().press("0");
    assert.deepEqual(await axes(), whole);
  }));

test("two views, or two runs, stand side by side", () =>
  withPage(file, async (page) => {
    await page.getByRole("button", { name: "Side by side" }).click();
    const [left, right] = await page.locator(".pane").all();
    await left.locator(".view-choice").selectOption("usage");
    await right.locator(".view-choice").selectOption("usage");
    await right.locator(".run-choice select").selectOption({ index: 1 });
    const threads = (/** @type {Locator} */ pane) => pane.locator("[data-file=usage] tbody tr").count();
    assert.deepEqual([await threads(left), await threads(right)], [8, 2]);
    const [a, b] = [await left.boundingBox(), await right.boundingBox()];
    assert.ok(a.y === b.y && a.x + a.width <= b.x);
  }));

test("tables sort by their values", () =>
  withPage(file, async (page) => {
    await openView(page, "calls");
    await card(page, "MPI calls").getByRole("button", { name: "Calls" }).click();
    const counts = await card(page, "MPI calls")
      .locator("td:nth-child(3)")
      .evaluateAll((cells) => cells.map((cell) => Number(cell.dataset.value)));
    assert.ok(new Set(counts).size > 1);
    assert.deepEqual(
      counts,
      counts.toSorted((a, b) => b - a),
    );
  }));

test("tables and plots export as CSV, SVG and PNG", () =>
  withPage(file, async (page) => {
    const csv = String(await exported(page, "Application efficiency", "CSV"));
    assert.ok(csv.includes(`\nload_balance,${valuesOf("load_balance").join(",")}\n`), csv);
    for (const [title, text] of [
      ["Application efficiency", "Load balance"],
      ["Threads over time", "rank 0"],
    ]) {
      const picture = String(await exported(page, title, "SVG"));
      assert.ok(picture.startsWith("<svg xmlns=") && picture.includes(text) && !picture.includes("var("), title);
      const png = await exported(page, title, "PNG");
      assert.equal(png.toString("latin1", 1, 4), "PNG");
      assert.equal(png.readUInt32BE(16), 2 * Number(picture.match(/width="(\d+)"/)[1]));
    }
  }));

test("a value that is not known is exported as an empty cell", () =>
  withPage(file, async (page) => {
    await openView(page, "calls");
    await card(page, "MPI calls")
      .locator("tbody tr:first-child td:last-child")
      .evaluate((cell) => {
        delete cell.dataset.value;
        Object.assign(cell, { className: "unknown", textContent: "n/a" });
      });
    assert.match(String(await exported(page, "MPI calls", "CSV")).split("\n")[1], /\d,,stencil_strong_8,/);
  }));

test("printing lays out every view with its plots", () =>
  withPage(file, async (page) => {
    await page.emulateMedia({ media: "print" });
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.equal(await page.locator("#paper h2:visible").count(), await page.locator("nav a").count());
    assert.equal(await page.locator("#paper .canvas svg:visible").count(), await page.locator("#paper .plot").count());
    assert.equal(await page.locator("button:visible, nav:visible").count(), 0);
  }));

test("the theme follows the system and the button", () =>
  withPage(
    file,
    async (page) => {
      const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
      assert.ok((await red()) < 50);
      await page.getByRole("button", { name: "Dark" }).click();
      assert.ok((await red()) > 200);
    },
    { colorScheme: "dark" },
  ));

test("no view is wider than a narrow window", () =>
  withPage(
    file,
    async (page) => {
      for (const view of await viewsOf(page)) {
        await openView(page, view);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
      }
    },
    { viewport: { width: 390, height: 800 } },
  ));

test("tables are readable without JavaScript", () =>
  withPage(
    file,
    async (page) => {
      const shown = await cellsOf(page, "load_balance", "#model").allInnerTexts();
      assert.deepEqual(
        shown.map(parseFloat),
        valuesOf("load_balance").map((value) => Number((value * 100).toFixed(2))),
      );
      assert.equal(await page.locator("table:visible").count(), await page.locator("table").count());
      assert.equal(await page.locator("button:visible").count(), 0);
    },
    { javaScriptEnabled: false },
  ));

test("an export says which run and part it shows, and what it leaves out", () =>
  withPage(analyze(recorded("stencil_strong"), "--from", "2ms").file, async (page) => {
    const picture = String(await exported(page, "Threads over time", "SVG"));
    assert.ok(picture.includes("Run: stencil_strong_8. Part: from 2.00 ms."), picture.slice(0, 900));
    const [header, row] = String(await exported(page, "Application efficiency", "CSV")).split("\n");
    assert.ok(header.endsWith(",stencil_strong_8,scope") && row.endsWith(",from 2.00 ms"), header);
    await openView(page, "calls");
    const note = "The first 3 of 70 rows.";
    await card(page, "MPI calls").evaluate((figure, text) => {
      figure.append(Object.assign(document.createElement("p"), { className: "more", textContent: text }));
    }, note);
    const lines = String(await exported(page, "MPI calls", "CSV")).split("\n");
    assert.ok(lines[0].endsWith(",run,scope,left_out"), lines[0]);
    assert.ok(lines[1].endsWith(`,stencil_strong_8,from 2.00 ms,${note}`), lines[1]);
    assert.ok(String(await exported(page, "MPI calls", "SVG")).includes(note));
  }));

test("a long C++ name is short until it is asked for, and whole in the CSV", () => {
  const vector = "std::vector<double, std::allocator<double> >";
  const name = `void fem::assemble<${vector}, ${vector} >(${vector}&, int)`;
  return withPage(analyze(regionTrace("fem", name)).file, async (page) => {
    await openView(page, "regions");
    const cell = card(page, "Efficiency by region").locator("td").first();
    assert.equal(await cell.innerText(), "fem::assemble<…>(…)");
    assert.ok(!String(await exported(page, "Efficiency by region", "SVG")).includes("allocator"));
    assert.ok(String(await exported(page, "Efficiency by region", "CSV")).includes(`\n"${name}",`));
    await cell.locator("summary").click();
    assert.ok((await cell.innerText()).includes(name));
  });
});

test("on paper, tables fit the page and their words stay whole", () =>
  withPage(file, async (page) => {
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    const faults = await page.$$eval("#paper table", (tables) =>
      tables.flatMap((table) => {
        const overhang = table.getBoundingClientRect().width - table.parentElement.clientWidth;
        const found = overhang > 2 ? [`${table.dataset.file} is ${overhang} px too wide`] : [];
        const walker = document.createTreeWalker(table, NodeFilter.SHOW_TEXT);
        for (let node = walker.nextNode(); node; node = walker.nextNode()) {
          if (node.parentElement.closest(".long")) continue;
          for (const word of node.textContent.matchAll(/\w+/g)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (range.getClientRects().length > 1) found.push(word[0]);
          }
        }
        return found;
      }),
    );
    assert.deepEqual(faults, []);
  }));

test("in a narrow window, a metric's value shows all of its digits or none", () =>
  withPage(
    file,
    async (page) => {
      const visibleShares = await cellsOf(page, "load_balance").evaluateAll((cells) =>
        cells.map((cell) => {
          const range = new Range();
          range.selectNode(cell.firstChild);
          const text = range.getBoundingClientRect();
          const left = cell.parentElement.firstElementChild.getBoundingClientRect().right;
          const right = cell.closest(".scroll").getBoundingClientRect().right;
          return Math.max(0, Math.min(text.right, right) - Math.max(text.left, left)) / text.width;
        }),
      );
      assert.deepEqual(visibleShares, [0, 0, 1, 1]);
    },
    { viewport: { width: 390, height: 800 } },
  ));
