// Runs the binary named by POPLAKE, and opens what it writes in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */
/** @typedef {{run: string, run_id: string, metric: string, value: number | null}} MetricRow */
/** @typedef {{out: string, file: string, metrics: MetricRow[]}} Report */

const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const scratch = mkdtempSync(join(tmpdir(), "poplake-browser-"));
/** @type {Promise<Browser> | undefined} */
let launched;

after(async () => {
  await (await launched)?.close();
  rmSync(scratch, { recursive: true });
});

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  return candidates.find(existsSync) ?? assert.fail("no chromium on PATH");
}

export function newFolder() {
  return mkdtempSync(join(scratch, "case-"));
}

/** @param {string} path in tests/traces */
export function sample(path) {
  return fileURLToPath(new URL(`../../traces/${path}`, import.meta.url));
}

/** @param {string} name */
export function recorded(name) {
  return sample(`recorded/${name}`);
}

/** @param {...string} args */
export function poplake(...args) {
  assert.ok(process.env.POPLAKE, "set POPLAKE to the path of the binary");
  return execFileSync(resolve(process.env.POPLAKE), args, { encoding: "utf8", stdio: "pipe" });
}

/**
 * Analyses traces into a new lake. Returns the report's folder and file, and the rows of `metrics`.
 * @param {...string} inputs and flags
 * @returns {Report}
 */
export function analyze(...inputs) {
  const folder = newFolder();
  const [lake, out] = [join(folder, "lake"), join(folder, "report")];
  poplake("analyze", ...inputs, "--lake", lake, "--out", out);
  return {
    out,
    file: join(out, "report.html"),
    metrics: JSON.parse(poplake("metrics", "--format", "json", "--lake", lake)),
  };
}

/** @param {BrowserContextOptions} options */
export async function newContext(options) {
  launched ??= chromium.launch({ executablePath: findChromium(), args: CHROMIUM_FLAGS });
  return (await launched).newContext({ viewport: { width: 1360, height: 900 }, ...options });
}

/**
 * Hands `use` a page, then fails if the page logged anything, threw, or asked for anything but itself.
 * @param {string} file
 * @param {(page: Page) => Promise<unknown>} use
 * @param {BrowserContextOptions} [options]
 */
export async function withPage(file, use, options = {}) {
  const context = await newContext({ offline: true, ...options });
  const page = await context.newPage();
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.stack}`));
  page.on("request", (request) => {
    const isPage = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isPage && !/^(blob|data):/.test(request.url())) problems.push(`request: ${request.url()}`);
  });
  try {
    await page.goto(pathToFileURL(file).href);
    await use(page);
    assert.deepEqual(problems, []);
  } finally {
    await context.close();
  }
}

/** @param {Page} page */
export function viewsOf(page) {
  return page.$$eval("nav a", (links) => links.map((link) => link.getAttribute("href").slice(1)));
}

/**
 * @param {Page} page
 * @param {string} view
 */
export async function openView(page, view) {
  await page.click(`nav a[href="#${view}"]`);
  await page.waitForSelector(`.pane[data-view="${view}"]`);
}

/**
 * @param {Page} page
 * @param {string} title
 */
export function card(page, title) {
  return page.locator(".pane .card", { has: page.getByRole("heading", { name: title, exact: true }) });
}

/**
 * Presses a card's export button, and returns the saved bytes.
 * @param {Page} page
 * @param {string} title
 * @param {"CSV" | "SVG" | "PNG"} format
 */
export async function exported(page, title, format) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    card(page, title).getByRole("button", { name: format, exact: true }).click(),
  ]);
  return Buffer.concat(await (await download.createReadStream()).toArray());
}
