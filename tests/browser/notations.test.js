import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { pageTest, repositoryRoot } from "./harness.js";

/** A path, the title of its notation, and the name of a value in the file. */
const SAMPLES = [
  ["www/examples/calls.ssa", "QBE IL", "%sum"],
  ["tests/programs/tac/exam.tac", "Three-address code", "f"],
  ["tests/programs/iloc/block.iloc", "ILOC", "r2"],
  ["tests/programs/att/two-address.s", "x86 with variables", "w"],
  ["tests/programs/bril/ssa.bril", "Bril", ""],
  ["tests/programs/bril/countdown.json", "Bril", ""],
  ["www/examples/clang-loop.ll", "LLVM IR", "%r"],
];

const getNotationTitle = (workbench) => workbench.page.getByTitle("Notation", { exact: true }).innerText();

pageTest("each notation is detected, highlighted and allocated as pasted", async (workbench) => {
  for (const [file, title, name] of SAMPLES) {
    const text = readFileSync(join(repositoryRoot, file), "utf8");
    await workbench.paste(text);
    assert.equal(await getNotationTitle(workbench), title, file);
    assert.equal(await workbench.getByTestId("verdict").innerText(), "Checked", file);
    await workbench.page.locator(".token-keyword").first().waitFor();
    const handledChips = await workbench.getByTestId("set-handled").locator(".chip").allInnerTexts();
    assert.ok(
      handledChips.some((chip) => chip.startsWith(name)),
      `${file}: ${handledChips}`,
    );

    const stats = await workbench.getByTestId("stats").innerText();
    await workbench.paste(`\ufeff${text.replaceAll("\n", "\r\n").replaceAll("  ", "\u00a0 ")}`);
    assert.equal(await workbench.getByTestId("stats").innerText(), stats, file);
  }
});

pageTest("the notation can be overridden", async (workbench) => {
  await workbench.chooseMenuItem("Notation", "Bril");
  assert.equal(await getNotationTitle(workbench), "Bril");
  await workbench.waitForText("verdict", /error/);
  await workbench.chooseMenuItem("Notation", "Go by the text");
  await workbench.waitForText("verdict", "Checked");
});

pageTest("every example opens and passes the checker", async (workbench) => {
  await workbench.page.getByTitle("Examples and drafts").click();
  const titles = await workbench.page.locator(".examples b").allInnerTexts();
  await workbench.page.keyboard.press("Escape");
  assert.ok(titles.length >= 8);
  for (const title of titles) {
    await workbench.openExample(title);
    assert.equal(await workbench.getByTestId("verdict").innerText(), "Checked", title);
  }
});

pageTest("HTML in names and templates is escaped", async (workbench) => {
  const name = '%"<img src=x onerror=alert(1)>"';
  await workbench.paste(`define i32 @"<b>f</b>"(i32 ${name}) {\n  ret i32 ${name}\n}`);
  await workbench.selectTab("Output");
  await workbench.waitForText("set-handled", "<img src=x onerror=alert(1)>");
  await workbench.page.locator(".code", { hasText: "<b>f</b>" }).waitFor();
  assert.equal(await workbench.page.locator("main img:not(.cm-widgetBuffer), .code b").count(), 0);
});

pageTest("a pasted LLVM module selects its machine, and its function names are demangled", async (workbench) => {
  const { page } = workbench;
  const symbols = ["_ZN5space3fooEii", "_ZN9container16a_very_long_name21with_a_longer_section6insertEv"];
  const functions = symbols.map((symbol) => `define i32 @${symbol}(i32 %a) {\n  ret i32 %a\n}\n`);
  await workbench.paste(`target triple = "aarch64-unknown-linux-gnu"\n${functions.join("")}`);
  assert.equal(await page.getByTitle("Machine", { exact: true }).innerText(), "aarch64");

  await page.getByTitle("Function", { exact: true }).click();
  await page.getByLabel("Search functions").fill("section::insert");
  await page.keyboard.press("Enter");
  const name = page.locator(".menu-button .function-name", { hasText: "container::a_very_long_name" });
  assert.match(await name.getAttribute("title"), /^container::.*::insert\(\)\n@_ZN9container/);
  const overflows = await name.evaluate((it) => [it.firstChild, it].map((box) => box.scrollWidth > box.clientWidth));
  assert.deepEqual(overflows, [true, false], "the name is cut before its end");
});
