// The page of `poplake serve`, used as people would.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newFolder, recorded } from "./support/browser.js";
import { Lake } from "./support/service.js";

const ENDLESS = "SELECT count(*) FROM range(9000000000000) WHERE value % 7 = 8";

const pipeline = (...extensions) => extensions.map((extension) => recorded(`pipeline/pipeline_4.${extension}`));

async function upload(page, files, summary) {
  await page.setInputFiles("#files", files);
  await page.getByRole("button", { name: "Ingest" }).click();
  await page.locator("#upload-status", { hasText: summary }).waitFor();
}

async function query(page, sql) {
  await page.fill("#sql", sql);
  await page.getByRole("button", { name: "Run", exact: true }).click();
}

/** A lake with one run for each night of a week, of which the last takes twice as long. */
function weekOfNights() {
  const lake = new Lake();
  const folder = newFolder();
  for (let night = 1; night <= 7; night += 1) {
    const ns = (night === 7 ? 2_000_000 : 1_000_000) + night;
    const trace = join(folder, `night${night}.prv`);
    writeFileSync(trace, `#Paraver (0${night}/03/2025 at 00:00):${ns}_ns:1(1):1:1(1:1)\n1:1:1:1:1:0:${ns}:1\n`);
    lake.run("ingest", trace, "--label", "app=solver", "--label", `commit=c${night}`);
  }
  lake.run("ingest", recorded("pipeline"), "--label", "app=solver2", "--time", "2020-01-01");
  return lake;
}

test("each uploaded file's outcome is told in words", async (t) => {
  const page = await new Lake().serve(t);
  await page.getByText("The lake is empty.").waitFor();
  const bad = join(newFolder(), "bad.prv");
  writeFileSync(bad, "no trace");

  await page.fill("#labels", "app=my solver");
  await upload(page, pipeline("prv.gz"), '"solver" is no label');
  await page.fill("#labels", 'app = "<b>chain</b>", compiler="gcc 13"');
  await upload(page, [bad, ...pipeline("prv.gz")], "1 ingested, 1 refused");
  await page.getByText("bad.prv, line 1").waitFor();
  await page.getByText("pipeline_4.prv.gz is now the run pipeline_4").waitFor();
  await page.getByRole("cell", { name: "app=<b>chain</b> compiler=gcc 13" }).waitFor();

  await upload(page, pipeline("prv.gz", "pcf"), "1 in the lake already");
  await page.getByText("which was read without the .pcf").waitFor();
  await page.getByRole("button", { name: "Read it again" }).click();
  await page.locator("#upload-status", { hasText: "1 read again" }).waitFor();

  await upload(page, recorded("../quirks/implausible-counters/trace.prv"), "1 ingested");
  await page.locator("#jobs li", { hasText: "warning" }).getByText("implausible IPC").waitFor();

  await page.locator("#runs").getByRole("link", { name: "pipeline_4" }).click();
  await page.getByText("Serialization").first().waitFor();
  await page.goto(new URL("history/index.html", page.url()).href);
  await page.getByText("<b>chain</b>").first().waitFor();
});

test("runs are selected as on the command line, and compared from the older one", async (t) => {
  const page = await weekOfNights().serve(t);
  const select = async (text, status) => {
    await page.fill("#filter", text);
    await page.locator("#runs-status", { hasText: status }).waitFor();
  };
  await page.locator("#alarms .badge", { hasText: "regression" }).waitFor();
  await page.locator("#runs tr", { hasText: "night7" }).getByText("regression").waitFor();

  await select("app = solver", "7 runs");
  await select("--since 2025-03-05 00:00 ranks<2", "3 runs");
  await select("ap=solver", 'no run has the key "ap"');
  await select("--last 4", "4 runs");
  for (const night of [7, 6, 4]) await page.getByLabel(`Choose night${night}`).check();
  await select("--last 2", "2 runs");
  await page.getByRole("link", { name: "Report on 2 runs" }).waitFor();
  await page.getByRole("button", { name: "Compare" }).click();
  await page.getByRole("heading", { name: /^From night6 .* to night7/ }).waitFor();
  assert.match(await page.locator("#diff").textContent(), /\+1\.00 ms/);
});

test("a query can be cancelled, replaced, completed and downloaded", async (t) => {
  const lake = new Lake();
  lake.run("ingest", recorded("pipeline"));
  const page = await lake.serve(t, "--max-queries", "1");

  await query(page, ENDLESS);
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByText("Cancelled.").waitFor();
  // With room for one query, the next gets its turn only if the one before is really stopped.
  await query(page, ENDLESS);
  await query(page, "SELECT a.name, b.name FROM runs a, runs b");
  await page.locator("#sql-status", { hasText: "1 row" }).waitFor();
  assert.deepEqual(await page.locator("#rows td").allTextContents(), ["pipeline_4", "pipeline_4"]);

  await page.locator("#relations summary", { hasText: "efficiency_table" }).waitFor();
  await page.fill("#sql", "");
  await page.locator("#sql").pressSequentially("SELECT ranks FROM efficiency_t");
  await page.keyboard.press("Tab");
  assert.equal(await page.inputValue("#sql"), "SELECT ranks FROM efficiency_table");
  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  assert.equal(readFileSync(await (await downloading).path(), "utf8"), "ranks\n4\n");

  await query(page, "DROP TABLE runs");
  assert.doesNotMatch(await page.locator("#sql-status.error").textContent(), /[{}]/);
});

test("a failure in the inbox shows on the page", async (t) => {
  const inbox = join(newFolder(), "inbox");
  mkdirSync(inbox);
  writeFileSync(join(inbox, "bad.prv"), "no trace");
  writeFileSync(join(inbox, "bad.labels"), "");
  const page = await new Lake().serve(t, "--inbox", inbox, "--poll", "100ms");
  await page.locator("#jobs li", { hasText: "refused" }).getByText("inbox,").waitFor();
});
