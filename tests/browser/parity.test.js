// Native and wasm must return the same bytes for every request: events, allocation, verdict and run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";

import { sendWorkerRequests, corpusDirectory, corpusTestOptions, pageTest, repositoryRoot } from "./harness.js";

const PROGRAM_EXTENSION = /\.(ssa|tac|iloc|bril|ll|s|intervals|graph)$/;
/** Each function is selected by the line of its header. */
const FUNCTION_HEADER = /^\s*(export\s+)?(function\b|define\b|@\w+.*\{)/;

/** Returns the configuration that the page sends for each algorithm in its menu. */
async function collectAnalysisConfigs(workbench) {
  await workbench.recordAnalysisConfig();
  await workbench.page.getByTitle("Algorithm", { exact: true }).click();
  const configs = [];
  for (const choice of await workbench.page.locator(".menu-panel .choice").all()) {
    await choice.click();
    await workbench.waitUntilIdle();
    configs.push({ ...(await workbench.getAnalysisConfig()), function: null });
  }
  return configs;
}

function buildRequests(text, configs) {
  const headers = text.split("\n").flatMap((line, index) => (FUNCTION_HEADER.test(line) ? [index + 1] : []));
  const run = { Run: { arguments: [], gc_stress: true, goal: { Step: 5000 } } };
  const buildAnalysisRequests = (config) =>
    [1, ...headers.slice(1)].map((line) => ({ Study: { text, subject: { ...config, line } } }));
  return configs.flatMap((config) => [...buildAnalysisRequests(config), run]);
}

async function assertParity(workbench, directories) {
  const configs = await collectAnalysisConfigs(workbench);
  const listFiles = (directory) => readdirSync(directory, { recursive: true }).map((name) => join(directory, name));
  const files = directories.flatMap(listFiles).filter((file) => PROGRAM_EXTENSION.test(file));
  assert.ok(files.length > 30 && configs.length > 2);
  const requests = files.map((file) => buildRequests(readFileSync(file, "utf8"), configs));
  const input = requests
    .flat()
    .map((request) => `${JSON.stringify(request)}\n`)
    .join("");
  const command = ["run", "--quiet", "--locked", "--example", "native-worker"];
  const native = execFileSync("cargo", command, { cwd: repositoryRoot, input, encoding: "utf8" }).split("\n");
  for (const [index, file] of files.entries()) {
    const responses = (await workbench.page.evaluate(sendWorkerRequests, requests[index])).map((response) =>
      Buffer.from(response.bytes, "base64"),
    );
    const wasm = responses.map((bytes) => `${bytes.length} ${crc32(bytes)}`);
    assert.deepEqual(
      wasm,
      native.splice(0, wasm.length).map((line) => line.replace(/ \S+$/, "")),
      file,
    );
  }
}

pageTest("native and wasm agree on the project's programs", (workbench) =>
  assertParity(workbench, [join(repositoryRoot, "tests/programs"), join(repositoryRoot, "www/examples")]),
);

pageTest("native and wasm agree on the corpus", corpusTestOptions, (workbench) =>
  assertParity(workbench, [join(corpusDirectory, "qbe"), join(corpusDirectory, "bril")]),
);
