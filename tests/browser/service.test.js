// The page of `poplake serve`: upload a trace, open its report and its history, and run a query.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { newContext, newFolder, recorded } from "./support/browser.js";

test("a trace goes from upload to report and query", async (t) => {
  const flags = ["serve", "--listen", "127.0.0.1:0", "--lake", join(newFolder(), "lake")];
  const server = spawn(resolve(process.env.POPLAKE), flags, { env: { POPLAKE_TOKEN: "sesame" } });
  t.after(() => server.kill());
  let said = "";
  while (!/http:\S+\n/.test(said)) said += (await once(server.stderr, "data"))[0];
  const address = /http:\S+/.exec(said)[0];

  const context = await newContext({ httpCredentials: { username: "anyone", password: "sesame" } });
  const page = await context.newPage();
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  await page.goto(address);
  await page.getByText("The lake is empty.").waitFor();

  const files = ["prv.gz", "pcf", "row"].map((extension) => recorded(`pipeline/pipeline_4.${extension}`));
  await page.setInputFiles("#files", files);
  await page.fill("#labels", "app=<b>chain</b>");
  await page.getByRole("button", { name: "Ingest" }).click();
  await page.getByRole("cell", { name: "app=<b>chain</b>" }).waitFor();

  await page.fill("#sql", "SELECT value FROM run_metrics WHERE metric = 'ideal_runtime_ns'");
  await page.getByRole("button", { name: "Run" }).click();
  assert.equal(await page.locator("#rows td").textContent(), "164451677");
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await page.fill("#sql", "DROP TABLE runs");
  await page.getByRole("button", { name: "Run" }).click();
  await page.locator("#sql-status.error").waitFor();

  await page.fill("#filter", "nothing-matches");
  await page.getByText("0 of 1 runs").waitFor();
  await page.fill("#filter", "chain");
  await page.getByRole("link", { name: "pipeline_4" }).click();
  await page.getByText("Serialization costs").first().waitFor();
  await page.goto(`${address}/history/index.html`);
  await page.getByText("<b>chain</b>").first().waitFor();
  assert.deepEqual(errors, []);
});
