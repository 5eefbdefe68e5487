import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

const VALUE_COUNT = 70;
const NAMES = Array.from({ length: VALUE_COUNT }, (_, index) => `v${index}`);
/** All values are live into the second block, so every list of values is cut. */
const PROGRAM = [...NAMES.map((name) => `${name} = 1 + x`), "goto L", "L:", ...NAMES.map((name) => `print ${name}`)];

/** Asserts that the button at the end of `list` adds as many items as it says. */
async function assertExpands(list, itemSelector) {
  const button = list.locator("button.more").last();
  const omittedCount = Number((await button.innerText()).match(/^and (\d+) more$/)[1]);
  const count = await list.locator(itemSelector).count();
  await button.click();
  assert.equal(await list.locator(itemSelector).count(), count + omittedCount);
}

pageTest("each list that is cut opens", async (workbench) => {
  const { page } = workbench;
  await workbench.paste(PROGRAM.join("\n"));
  await workbench.selectTab("Liveness");
  await workbench.getButton("Next block").click();
  await assertExpands(workbench.getByTestId("explanation").locator("p").first(), ".name");
  await workbench.selectTab("Allocate");
  await assertExpands(workbench.getByTestId("set-unhandled"), ".chip");
  await workbench.getButton("Why?").click();
  await assertExpands(workbench.getByTestId("spills"), ".ranked");
  await workbench.getButton("Find").click();
  await page.getByRole("searchbox").fill("v");
  await assertExpands(workbench.getByTestId("found"), ".ranked");
  await workbench.getButton("As a table").click();
  await assertExpands(page.locator(".as-table"), "tr");
});

pageTest("the spills of the result and the candidates of a coloring step open", async (workbench) => {
  const explanation = workbench.getByTestId("explanation");
  await workbench.paste(PROGRAM.join("\n"));
  await workbench.page.keyboard.press("End");
  await assertExpands(explanation, "tr");
  await workbench.chooseMenuItem("Algorithm", "Iterated coalescing");
  await workbench.page.keyboard.press("Home");
  await workbench.page.keyboard.press("Shift+ArrowRight");
  await assertExpands(explanation, "tr:not(.row-detail)");
});

pageTest("Tab indents in My answer, and leaves it after Escape", async (workbench) => {
  const { page } = workbench;
  await workbench.paste("a -- b");
  await workbench.getButton("My answer").click();
  const field = page.getByRole("textbox", { name: "My answer" });
  await field.focus();
  await page.keyboard.press("Tab");
  await page.keyboard.type("a = r0");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  assert.equal(await field.inputValue(), "    a = r0");
  assert.equal(await page.locator("textarea:focus").count(), 0);
});
