// Graph coloring, and the two exercise notations (graphs and intervals).
import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

const getStepTitle = (workbench) => workbench.getByTestId("explanation").locator("h3").innerText();
const getViewNames = (workbench) => workbench.page.locator(".views button").allTextContents();

/** Steps forward until the step's title matches, and returns the titles of the preceding steps. */
async function stepUntilTitle(workbench, pattern) {
  const skippedTitles = [];
  while (!pattern.test(await getStepTitle(workbench))) {
    const [step, last] = await workbench.getStep();
    assert.ok(step < last, `no step title matches ${pattern}: ${skippedTitles.join("; ")}`);
    skippedTitles.push(await getStepTitle(workbench));
    await workbench.getByTestId("next-step").click();
    await workbench.waitForText("step", `Step ${step + 1} of`);
  }
  return skippedTitles;
}

async function setColoringOption(workbench, name, choice) {
  await workbench.page.getByTitle("Algorithm", { exact: true }).click();
  await workbench.getByTestId(name).selectOption(choice);
  await workbench.page.locator(".menu-backdrop").click({ position: { x: 2, y: 2 } });
  await workbench.waitUntilIdle();
}

pageTest("Appel's precolored example steps to its published coloring", async (workbench) => {
  await workbench.openExample("Precolored nodes");
  await workbench.page.getByRole("img", { name: /interference graph/ }).waitFor();
  await workbench.selectTab("Allocate");
  await workbench.waitForText("set-spill", /a\s+b\s+c\s+d\s+e/);

  await stepUntilTitle(workbench, /^Push c as a potential spill/);
  const priorities = await workbench.getByTestId("explanation").locator("td:nth-child(4)").allTextContents();
  assert.deepEqual(priorities, ["0.33", "0.50", "2.75", "5.50", "10.3"]);
  await workbench.waitForText("set-stack", "c");

  await stepUntilTitle(workbench, /^Spill c, and start again/);
  await workbench.waitForText("explanation", "M[c] = c₁");
  const round = await stepUntilTitle(workbench, /^Every value has a location/);
  assert.ok(round.includes("Give r3 to d"), round.join("; "));

  await workbench.selectTab("Output");
  await workbench.page.locator(".code-row").first().waitFor();
  const code = (await workbench.page.locator(".code-row .code").allTextContents()).map((line) => line.trim());
  for (const line of ["M[sc0] = r3", "r3 ← r3 + r2", "r1 ← r1 − 1", "r1 ← r3", "r3 = M[sc0]"]) {
    assert.ok(code.includes(line), `${line} is not in ${code.join("; ")}`);
  }
  await workbench.waitForText("verdict", "Checked");
});

pageTest("a pasted graph is colored, and pessimistic coloring spills", async (workbench) => {
  await workbench.paste("a -- b\nb -- c\nc -- d\nd -- a\n");
  await workbench.getButton("Fewer registers").click();
  await workbench.waitUntilIdle();
  assert.equal(await workbench.page.getByTitle("Notation", { exact: true }).innerText(), "Interference graph");
  assert.deepEqual(await getViewNames(workbench), ["Interference", "My answer"]);
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", "Nothing is spilled");
  await workbench.waitForText("verdict", "Checked");

  await setColoringOption(workbench, "coloring", "pessimistic");
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", "a is spilled");
});

pageTest("hovering over an edge shows its source line", async (workbench) => {
  await workbench.paste("# one edge\na -- b\n");
  const box = await workbench.page.locator(".interference").boundingBox();
  const description = workbench.page.locator(".legend .description", { hasText: "interfere" });
  const points = Array.from({ length: 60 }, (_, n) => 8 * (n - 30)).flatMap((offset) => [
    [offset, 20],
    [-40, offset],
  ]);
  for (const [x, y] of points) {
    await workbench.page.mouse.move(box.x + box.width / 2 + x, box.y + box.height / 2 + y);
    if (await description.count()) break;
  }
  assert.equal(await description.innerText(), "a and b interfere: line 2 joins a and b");
});

pageTest("pasted intervals are scanned, half-open or closed", async (workbench) => {
  await workbench.paste("A [1, 4)\nB [2, 6)\nC [3, 11)\nD [5, 10)\nE [6, 9)\n");
  await workbench.getButton("Fewer registers").click();
  await workbench.chooseMenuItem("Algorithm", "Poletto");
  assert.equal(await workbench.page.getByTitle("Notation", { exact: true }).innerText(), "Live intervals");
  assert.deepEqual(await getViewNames(workbench), ["Intervals", "My answer"]);
  await workbench.getByTestId("last-step").click();
  await workbench.waitForText("explanation", "C is spilled");

  await setColoringOption(workbench, "ends", "closed");
  await workbench.waitForText("explanation", "C and D are spilled");
  await workbench.waitForText("verdict", "Checked");
});
