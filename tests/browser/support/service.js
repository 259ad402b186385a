// Starts `poplake serve` or `poplake view` on loopback, and opens its page.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { newContext, newFolder } from "./browser.js";

export class Lake {
  folder = join(newFolder(), "lake");

  run(...args) {
    return execFileSync(resolve(process.env.POPLAKE), [...args, "--lake", this.folder], {
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  sql(query) {
    return JSON.parse(this.run("sql", query, "--format", "json"));
  }

  /** Returns the page at the address that the command announces. The test fails if a script does. */
  async open(t, args, options = {}) {
    const server = spawn(resolve(process.env.POPLAKE), [...args, "--lake", this.folder], {
      env: { POPLAKE_TOKEN: "sesame" },
    });
    t.after(() => server.kill());
    const announcer = args[0] === "view" ? server.stdout : server.stderr;
    let said = "";
    while (!/http:\S+\n/.test(said)) said += (await once(announcer, "data"))[0];

    const context = await newContext({ httpCredentials: { username: "anyone", password: "sesame" }, ...options });
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    t.after(() => assert.deepEqual(errors, []));
    await page.goto(/http:\S+/.exec(said)[0]);
    return page;
  }

  serve(t, ...flags) {
    return this.open(t, ["serve", "--listen", "127.0.0.1:0", ...flags]);
  }
}
