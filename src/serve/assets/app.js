// The service's page: starts its parts, and keeps them fresh.
import { attempt } from "./dom.js";
import { refreshJobs } from "./jobs.js";
import { refreshRuns, startRuns } from "./runs.js";
import { startSql } from "./sql.js";
import { startTheme } from "./theme.js";
import { startUpload } from "./upload.js";

const REFRESH_MS = 10_000;

function refresh() {
  refreshRuns();
  attempt("upload-status", async () => void (await refreshJobs()));
}

startTheme();
startRuns();
startUpload();
startSql();
refresh();
setInterval(refresh, REFRESH_MS);
