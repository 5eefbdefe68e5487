import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import Ajv from "ajv";

import { pageTest, executable, repositoryRoot } from "./harness.js";

const readRepositoryFile = (path) => readFileSync(join(repositoryRoot, path), "utf8");
const PROGRAM = readRepositoryFile("tests/import/answer/samples/program.ssa");

async function enterAnswer(workbench, text) {
  await workbench.page.getByRole("textbox", { name: "My answer" }).fill(text);
  await workbench.waitUntilIdle();
}

pageTest("an answer is checked, ranked and restored after a reload", async (workbench) => {
  await workbench.paste(PROGRAM);
  await workbench.getButton("My answer").click();
  await workbench.waitForText("answer-problem", "no location for %a, %n, %d, %x, %r, %t");
  await workbench.waitForText("verdict", "Not checked");
  await enterAnswer(workbench, "a, d = spill\nn = r9");
  await workbench.waitForText("answer-problem", /Line 2, column 5.*no register r9/);
  await enterAnswer(workbench, "a, d = spill\nn, x, r, t = r0");
  await workbench.waitForText("verdict", "Check failed");
  await workbench.waitForText("problems", "%r and %t collide in r0: line 10 writes %t there");

  const validAnswer = readRepositoryFile("tests/import/answer/samples/list.txt");
  await enterAnswer(workbench, validAnswer);
  await workbench.waitForText("verdict", "Checked");
  assert.equal(await workbench.getByTestId("answer-ranking").locator("tr").count(), 11);
  await workbench.page.reload();
  await workbench.waitForText("answer-ranking", "My answer");
  assert.equal(await workbench.page.getByRole("textbox", { name: "My answer" }).inputValue(), validAnswer);

  await workbench.page.setInputFiles(
    "header input[type=file]",
    join(repositoryRoot, "tests/import/answer/samples/version-1.json"),
  );
  await workbench.waitForText("explanation", "Every slot, move and root");
  await workbench.waitUntilIdle();
  await workbench.selectTab("Allocate");
  await workbench.waitForText("explanation", /%a is spilled.*It lives across the call/);
  await workbench.getButton("My answer").click();
  await workbench.getByTestId("set-active").waitFor();
});

pageTest("a dump from the running Node.js opens, and its active set matches the file", async (workbench) => {
  const directory = mkdtempSync(join(tmpdir(), "regscope-dump-"));
  const flags = ["--trace-turbo", "--trace-turbo-filter=mix", "--no-concurrent-recompilation"];
  execFileSync(process.execPath, [...flags, "-e", readRepositoryFile("tests/import/dump/mix.js")], { cwd: directory });
  const name = readdirSync(directory).find((file) => file.endsWith(".json"));
  const buffer = readFileSync(join(directory, name));
  rmSync(directory, { recursive: true });
  const initialText = await workbench.getText();

  await workbench.openFile({ name, buffer });
  await workbench.waitForText("verdict", "No conflicts");
  await workbench.waitForText("dump-verdict", "no reasons");
  assert.match((await workbench.getByTestId("stats").allInnerTexts()).join(), /^\d+ values · \d+ locations$/);
  const middleStep = (await workbench.getStep())[1] >> 1;
  await workbench.page.getByRole("slider").fill(String(middleStep));
  await workbench.waitForText("step", `Step ${middleStep + 1} of`);
  const position = Number((await workbench.page.locator("aside").innerText()).match(/Position (\d+)/)[1]);
  const phase = JSON.parse(buffer).phases.find((phase) => phase.name === "after register allocation");
  const active = Object.entries(phase.register_allocation.live_ranges).flatMap(([value, range]) =>
    range.child_ranges
      .filter(({ op }) => op?.type === "allocated" && !op.text.includes("stack"))
      .filter(({ intervals }) => intervals.some(([from, to]) => from <= position && position < to))
      .map(({ op }) => `v${value} ${op.text}`),
  );
  assert.ok(active.length > 0);
  const chips = await workbench.getByTestId("set-active").locator(".chip").allInnerTexts();
  assert.deepEqual(chips.map((chip) => chip.replace("′", "")).sort(), active.sort());

  await workbench.page.getByLabel("Phase", { exact: true }).selectOption({ index: 0 });
  await workbench.waitForText("verdict", "Nothing to check");
  await workbench.openFile(join(repositoryRoot, "tests/import/dump/samples/graal.cfg"));
  await workbench.waitForText("verdict", "1 conflict");

  // The listing is read-only. Clicking a line goes to its position, and the keys still step.
  const listing = await workbench.getText();
  await workbench.page.locator(".cm-line", { hasText: "LOAD" }).click();
  await workbench.waitForText("explanation", "Position 4");
  await workbench.page.keyboard.type("x");
  await workbench.page.keyboard.press("ArrowRight");
  await workbench.waitForText("explanation", "Position 5");
  assert.equal(await workbench.getText(), listing);
  await workbench.getButton("Find").click();
  await workbench.page.getByRole("searchbox").fill("return");
  await workbench.waitForText("found", "RETURN v1");
  await workbench.getButton("As a table").click();
  await workbench.page.getByText("rax from 4 to 10, stack from 10 to 12").waitFor();

  await workbench.getButton("Close dump").click();
  await workbench.waitForText("verdict", "Checked");
  assert.equal(await workbench.getText(), initialText);

  await workbench.page.setInputFiles("input[type=file]", {
    name,
    mimeType: "text/plain",
    buffer: buffer.subarray(0, 9999),
  });
  await workbench.page.getByRole("alert").filter({ hasText: "--no-concurrent-recompilation" }).waitFor();
});

test("the schema accepts the output of alloc and the manual's example", () => {
  const validate = new Ajv().compile(JSON.parse(readRepositoryFile("docs/allocation.schema.json")));
  const runAlloc = (...options) =>
    execFileSync(executable, ["alloc", "--format", "json", ...options], { cwd: repositoryRoot, encoding: "utf8" });
  for (const text of [
    runAlloc("tests/programs/whole-language.ssa", "--target", "x86-64"),
    runAlloc("tests/import/answer/samples/program.ssa", "--algorithm", "factor"),
    runAlloc("www/examples/poletto.intervals", "--registers", "2"),
    readRepositoryFile("tests/import/answer/samples/version-1.json"),
    readRepositoryFile("docs/allocation-json.md").match(/```json\n(.*?)```/s)[1],
  ]) {
    assert.ok(validate(JSON.parse(text)), JSON.stringify(validate.errors));
  }
  assert.ok(!validate({ version: 1, functions: [{ values: { a: [{ from: 3 }] } }] }));
});
