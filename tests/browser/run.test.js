import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

pageTest("a collection runs; with a GC map bit cleared, the checker fails and the run traps", async (workbench) => {
  await workbench.openExample("A list on the heap");
  await workbench.selectTab("Run");
  await workbench.waitForText("explanation", "Ready to run");
  await workbench.getButton("Next collection").click();
  await workbench.waitForText("explanation", /Collection \d: read the maps.*1 root/);
  await workbench.getByTestId("next-step").click();
  await workbench.waitForText("explanation", /move the objects.*1 object/);
  await workbench.getByTestId("next-step").click();
  await workbench.waitForText("explanation", "update the pointers");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", "The function returns 2");

  await workbench.page.locator(".damage .bit.is-set").click();
  await workbench.waitForText("verdict", "Check failed");
  await workbench.waitForText("problems", /The checker objects.*%list/);
  await workbench.waitForText("explanation", "Ready to run");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", /The run stops.*stale/);

  await workbench.getButton("Undo my changes to the allocation").click();
  await workbench.waitForText("verdict", "Checked");
});

pageTest("a changed register fails the check and changes the result", async (workbench) => {
  await workbench.openExample("One spill");
  await workbench.selectTab("Run");
  await workbench.page.getByLabel("%x", { exact: true }).fill("2");
  await workbench.page.getByLabel("%c", { exact: true }).fill("100");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", "The function returns 114");

  await workbench.getByTestId("first-step").click();
  await workbench.waitForText("explanation", "Ready to run");
  const useSelect = workbench.page.getByLabel("read %x").first();
  for (let steps = 1; !(await useSelect.isVisible()); steps++) {
    await workbench.getByTestId("next-step").click();
    await workbench.waitForText("step", new RegExp(`^${steps} instruction`));
  }
  await useSelect.selectOption("r1");
  await workbench.waitForText("problems", /The checker objects.*%x/);
  await workbench.waitForText("explanation", "Ready to run");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", /The function returns (?!114)/);
});

pageTest("a program that does not terminate shows its output and can be stopped", async (workbench) => {
  await workbench.paste("function $main() {\n@start\ncall $print(l 42)\n@loop\njmp @loop\n}");
  await workbench.selectTab("Run");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("output", "42");
  await workbench.getButton("Stop").click();
  await workbench.getButton("Next collection").waitFor();
  await workbench.getByTestId("first-step").click();
  await workbench.waitForText("step", /^0 instructions run/);
});

pageTest("an invalid argument is rejected with a message", async (workbench) => {
  await workbench.selectTab("Run");
  await workbench.page.getByLabel("%a", { exact: true }).fill("seven");
  await workbench.waitForText("explanation", /cannot take seven for %a.*new 16/);
  assert.equal(await workbench.getByTestId("verdict").innerText(), "Checked");
});
