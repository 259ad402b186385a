// The service's page: starts its parts, and keeps them fresh.
import { attempt, element } from "./dom.js";
import { refreshJobs } from "./jobs.js";
import { refreshRuns, startRuns } from "./runs.js";
import { startSql } from "./sql.js";
import { startUpload } from "./upload.js";

const REFRESH_MS = 10_000;

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  element("theme").ariaPressed = String(isDark);
}

function refresh() {
  refreshRuns();
  attempt("upload-status", async () => void (await refreshJobs()));
}

setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
element("theme").addEventListener("click", () => setTheme(element("theme").ariaPressed !== "true"));
startRuns();
startUpload();
startSql();
refresh();
setInterval(refresh, REFRESH_MS);
