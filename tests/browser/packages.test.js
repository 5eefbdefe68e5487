import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { pageTest, executable, repositoryRoot } from "./harness.js";

const directory = mkdtempSync(join(tmpdir(), "regscope-"));
after(() => rmSync(directory, { recursive: true }));

pageTest("the single file works from disk, offline, and has the notices", async (_, site) => {
  execFileSync("node", ["www/package.js", "dist", join(directory, "packages")], { cwd: repositoryRoot });
  const file = join(directory, "packages/regscope.html");
  const workbench = await site.openPage({ offline: true }, pathToFileURL(file).href);
  await workbench.waitForText("verdict", "Checked");
  await workbench.openExample("Graph coloring");
  await workbench.waitForText("verdict", "Checked");
  assert.deepEqual(workbench.errors, []);
  for (const notice of [/^yew \d/m, /^@codemirror\/view \d/m, /SIL Open Font License/i]) {
    assert.match(readFileSync(file, "utf8"), notice);
  }
});

pageTest("`regscope view` watches its file, and rejects other paths and Host headers", async (_, site) => {
  const file = join(directory, "mine.tac");
  writeFileSync(file, "c = a + b\nreturn c * a\n");
  writeFileSync(join(directory, "other.tac"), "return 1\n");
  const server = spawn(executable, ["view", file, "--no-open"], { cwd: directory });
  try {
    const address = new URL(String((await once(server.stdout, "data"))[0]).trim());
    assert.equal(address.hostname, "127.0.0.1");
    const workbench = await site.openPage({}, address.href);
    await workbench.selectTab("Allocate");
    await workbench.waitForText("explanation", "Give r0 to b");
    writeFileSync(file, "c = a + x\nreturn c * a\n");
    await workbench.waitForText("explanation", "Give r0 to x");

    const fetchStatus = async (path, host = address.host) => {
      const [response] = await once(
        get({ host: "127.0.0.1", port: address.port, path, headers: { host } }),
        "response",
      );
      return response.resume().statusCode;
    };
    const statuses = [
      fetchStatus("/file"),
      fetchStatus("/file", `example.org:${address.port}`),
      fetchStatus("/other.tac"),
      fetchStatus("/../other.tac"),
    ];
    assert.deepEqual(await Promise.all(statuses), [200, 403, 404, 404]);
  } finally {
    server.kill();
  }
});
