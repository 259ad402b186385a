// The explorer, used as people would, against what SQL says of the same run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { recorded } from "./support/browser.js";
import { Lake } from "./support/service.js";

const TRACES = [
  ["an MPI", recorded("lulesh/lulesh_8.prv.gz"), "MPI_Wait"],
  ["a hybrid", recorded("lulesh_hybrid"), "MPI_Allreduce"],
  ["a GPU", recorded("../field/nsys2prv-overlapping-kernels"), null],
];

async function explore(t, input) {
  const lake = new Lake();
  lake.run("ingest", input);
  const page = await lake.open(t, ["view"]);
  await settled(page);
  return { lake, page };
}

async function settled(page) {
  await page.locator("#legend span").first().waitFor();
  await page.locator('#stage[aria-busy="false"]').waitFor();
}

const fact = (page, name) => page.locator("#details tr", { has: page.getByText(name, { exact: true }) }).locator("td");

async function assertEdges(page, call) {
  await fact(page, "Start")
    .getByText(`${call.start_ns.toLocaleString("en-US")} ns`, { exact: true })
    .waitFor();
  assert.equal(await page.locator("#details h2").textContent(), call.name);
  assert.equal(await fact(page, "End").textContent(), `${call.end_ns.toLocaleString("en-US")} ns`);
}

async function find(page, name, which) {
  await page.fill("#name", name);
  await page.getByRole("button", { name: which }).click();
}

/** Moves the pointer down the picture until the tooltip matches. */
async function pointAt(page, x, pattern) {
  const box = await page.locator("#panels canvas").first().boundingBox();
  for (let y = box.y + 2; y < box.y + box.height; y += 3) {
    await page.mouse.move(box.x + x, y);
    if (pattern.test(await page.locator("#tip").textContent())) return;
  }
  assert.fail(`no tooltip matches ${pattern}`);
}

const times = (page) => new URL(page.url()).searchParams.get("ns")?.split(",").map(Number);

for (const [kind, input, name] of TRACES) {
  test(`a call of ${kind} trace is zoomed to, and has the edges that SQL gives`, async (t) => {
    const { lake, page } = await explore(t, input);
    const condition = name ? `name = '${name}'` : "kind = 'kernel'";
    const order = "end_ns - start_ns DESC, start_ns, task, thread";
    const [call] = lake.sql(`SELECT * FROM calls WHERE ${condition} ORDER BY ${order} LIMIT 1`);
    await find(page, call.name, "Longest");
    await assertEdges(page, call);

    // The same call, by pointing at what is drawn.
    await page.locator("#stage").focus();
    await page.keyboard.press("Escape");
    await page.getByText("Nothing is chosen.").waitFor();
    await settled(page);
    const [from, to] = times(page);
    const { width } = await page.locator("#stage").boundingBox();
    const x = 150 + (((call.start_ns + call.end_ns) / 2 - from) / (to - from)) * (width - 150);
    const start = call.start_ns.toLocaleString("en-US");
    await pointAt(page, x, new RegExp(`^${call.name.replace(/\W/g, ".")}\n.* from ${start} ns`));
    await page.mouse.down();
    await page.mouse.up();
    await assertEdges(page, call);

    await page.reload();
    await assertEdges(page, call);
  });
}

test("what is narrower than a pixel is called a summary, and keys, Back and search move the view", async (t) => {
  const { lake, page } = await explore(t, recorded("lulesh/lulesh_8.prv.gz"));
  await page.locator("#status", { hasText: "summaries of what is narrower than a pixel" }).waitFor();
  const [{ duration_ns }] = lake.sql("SELECT duration_ns FROM runs");
  await page.keyboard.press("w");
  await page.waitForURL(/ns=/);
  assert.equal(times(page)[1] - times(page)[0], Math.round(duration_ns / 1.6));
  await page.goBack();
  assert.equal(times(page), undefined);

  const sends = lake.sql("SELECT * FROM calls WHERE name = 'MPI_Isend' ORDER BY start_ns, task LIMIT 2");
  for (const send of sends) {
    await find(page, "isend", "Next");
    await assertEdges(page, send);
  }
  assert.match(await fact(page, "Partners").textContent(), /^to rank \d: [\d,]+ B, tag \d+$/);
  assert.match(await fact(page, "Called from").textContent(), /\S/);
});

test("dragging measures a stretch as `metrics` does", async (t) => {
  const { lake, page } = await explore(t, recorded("pipeline"));
  const box = await page.locator("#stage").boundingBox();
  await page.mouse.move(box.x + 400, box.y + 40);
  await page.mouse.down();
  await page.mouse.move(box.x + 700, box.y + 40, { steps: 3 });
  await page.mouse.up();
  const shown = await fact(page, "Parallel efficiency").textContent();
  const [from, to] = new URL(page.url()).searchParams.get("marked").split(",");
  const metrics = JSON.parse(lake.run("metrics", "--from", `${from}ns`, "--to", `${to}ns`, "--format", "json"));
  const { value } = metrics.find(({ metric }) => metric === "parallel_efficiency");
  assert.equal(parseFloat(shown), Number((100 * value).toFixed(1)));
  const [top] = lake.sql(await page.locator("#details pre").last().textContent());
  await fact(page, top.name).waitFor();
});

test("every colouring and overlay draws, and an ideal replay shares the axis", async (t) => {
  const { page } = await explore(t, recorded("stencil_strong/stencil_strong_4.prv.gz"));
  const picture = () =>
    page
      .locator("#panels canvas")
      .first()
      .evaluate((canvas) => canvas.toDataURL());
  const seen = new Set([await picture()]);
  const changes = [
    ...["call", "phase", "duration", "ipc"].map((colour) => () => page.selectOption("#colour", colour)),
    ...["Messages", "Critical path", "Iterations"].map((name) => () => page.getByRole("button", { name }).click()),
  ];
  for (const change of changes) {
    await change();
    await settled(page);
    seen.add(await picture());
  }
  assert.equal(seen.size, changes.length + 1);
  await page.selectOption("#beside", "ideal");
  await page.getByRole("heading", { name: "On an ideal network" }).waitFor();
});

test("a finding opens the place that shows it", async (t) => {
  const { page } = await explore(t, recorded("pipeline"));
  await page.locator("#findings a", { hasText: "Dependences" }).click();
  await page.waitForURL(/colour=call&show=iterations,critical-path/);
  await settled(page);
  assert.equal(await page.locator('[data-show="critical-path"]').getAttribute("aria-pressed"), "true");
});
