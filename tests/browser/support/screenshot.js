// Renews doc/report.png. It runs as a test for the sake of the harness's checks and clean-up.
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { analyze, recorded, withPage } from "./browser.js";

const path = fileURLToPath(new URL("../../../doc/report.png", import.meta.url));

test("take the manual's picture", () =>
  withPage(analyze(recorded("stencil_strong")).file, (page) => page.screenshot({ path, fullPage: true }), {
    viewport: { width: 1200, height: 900 },
    deviceScaleFactor: 0.85,
  }));
