import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

const selectPanelTab = (workbench, name) => workbench.page.locator(".panel-tabs").getByRole("button", { name }).click();
const getLineNumber = (workbench, line) =>
  workbench.page.locator(".cm-lineNumbers").getByText(String(line), { exact: true });

/** Generates loops of 12 instructions that each spill. Loop `hotLoopIndex` is nested in another loop. */
function generateLongFunction(loopCount, hotLoopIndex) {
  const lines = ["function w $long(w %n) {", "@start", "%sum =w copy 0"];
  for (let k = 0; k < loopCount; k++) {
    lines.push(`@outer${k}`, `%keep${k} =w add %sum, 1`, `%i${k} =w copy 9`, `@loop${k}`);
    lines.push(`%a${k} =w add %i${k}, 1`, `%b${k} =w add %i${k}, 2`, `%c${k} =w add %i${k}, 3`);
    lines.push(`%d${k} =w mul %a${k}, %b${k}`, `%e${k} =w mul %d${k}, %c${k}`, `%f${k} =w xor %e${k}, %keep${k}`);
    lines.push(`%i${k} =w sub %i${k}, %f${k}`, `jnz %i${k}, @loop${k}, @done${k}`, `@done${k}`);
    lines.push(
      `%sum =w add %keep${k}, 1`,
      k === hotLoopIndex ? `jnz %sum, @outer${k}, @outer${k + 1}` : `jmp @outer${k + 1}`,
    );
  }
  return [...lines, `@outer${loopCount}`, "ret %sum", "}"].join("\n");
}

pageTest("three clicks reach the cause of the costliest spill among 12,000 instructions", async (workbench) => {
  const text = generateLongFunction(1000, 700);
  assert.ok(text.split("\n").filter((line) => !line.startsWith("@")).length > 12_000);
  await workbench.openFile({ name: "long.ssa", buffer: Buffer.from(text) });

  await selectPanelTab(workbench, "Why?");
  await workbench.getByTestId("spills").getByRole("button").first().click();
  await workbench.waitForText("why", /Why is %i700 spilled\?/);
  await workbench.getByTestId("why").locator("li", { hasText: "was evicted" }).getByRole("button").click();

  await workbench.waitForText("explanation", /Evict %i700 to make room for %c700/);
  const line = text.split("\n").indexOf("%c700 =w add %i700, 3") + 1;
  await workbench.waitForText("why", new RegExp(`values are live at line ${line}, for 3 registers`));
  await workbench.page.locator(".cm-line", { hasText: "%c700 =w add" }).waitFor();
});

pageTest("explains the cause of a reload in the output and of a GC map bit", async (workbench) => {
  await selectPanelTab(workbench, "Why?");
  await workbench.selectTab("Output");
  await workbench.page.locator(".code-row", { hasText: "inserted for %b" }).last().locator(".move").click();
  await workbench.waitForText("why", /Why this reload\?.*%b was evicted from r0 at line \d+ to make room for %y/);
  await workbench.getByTestId("related").getByText("All of %b").click();
  await workbench.getByTestId("related").getByText("Its slot").click();
  await workbench.getByTestId("related").getByText("Its map bit").last().click();
  await workbench.waitForText("why", /be set\?.*holds %b, which the collector must find/);
});

pageTest("a pin is written into the text, shows its cost, and can be undone", async (workbench) => {
  const initialText = await workbench.getText();
  await selectPanelTab(workbench, "Find");
  await workbench.page.getByRole("searchbox").fill("k");
  await workbench.page.keyboard.press("Enter");
  await selectPanelTab(workbench, "Why %k?");
  await workbench.getButton("the stack").click();
  await workbench.waitForText("pin-cost", /Cost 8 → \d+/);
  await workbench.waitForText("verdict", /Checked/);
  assert.match(await workbench.getText(), /^# pin: %k stack\nfunction/m);

  await workbench.getByTestId("what-if").getByRole("button", { name: "r1" }).click();
  await workbench.waitForText("why", /Why is %k in r1\?.*The pin on line \d+ keeps/);
  assert.equal((await workbench.getText()).match(/pin:/g).length, 1);
  await workbench.page.locator(".cm-content").focus();
  for (let undoCount = 0; undoCount < 2; undoCount++) await workbench.page.keyboard.press("ControlOrMeta+z");
  assert.equal(await workbench.getText(), initialText);

  await workbench.paste(`# pin: %n r0\n${initialText}`);
  await workbench.waitForText("problems", /Line 1, column 1.*%n cannot stay in r0/);
});

pageTest("choosing another eviction candidate branches at that step, and can be undone", async (workbench) => {
  await selectPanelTab(workbench, "Why?");
  await workbench
    .getByTestId("peaks")
    .getByText(/4 live at/)
    .click();
  await workbench.waitForText("explanation", /Evict %b/);
  const [[step], text] = [await workbench.getStep(), await workbench.getText()];
  await workbench.getButton("Choose otherwise…").click();
  await workbench.getButton("spill %k").click();
  await workbench.waitForText("explanation", /^Your choice: spill %k/);
  await workbench.waitForText("override-cost", /Cost 8 → 10/);
  await workbench.waitForText("verdict", "Checked");
  assert.deepEqual([(await workbench.getStep())[0], await workbench.getText()], [step, text]);
  await workbench.getButton(`Undo step ${step}: spill %k`).click();
  await workbench.waitForText("explanation", /Evict %b/);
});

pageTest("filters and breakpoints stop at their steps", async (workbench) => {
  const line = (await workbench.getText()).split("\n").findIndex((line) => line.includes("%y =w add")) + 1;
  await selectPanelTab(workbench, "Find");
  await workbench.getButton("Back to a spill").click();
  await workbench.waitForText("explanation", /Spill %t/);
  await workbench.page.keyboard.press("p");
  await workbench.waitForText("explanation", /Evict %b/);
  const [evictionStep] = await workbench.getStep();

  await getLineNumber(workbench, line).click();
  await workbench.getByTestId("first-step").click();
  await workbench.getButton("Forward to a breakpoint").click();
  await workbench.waitForText("explanation", new RegExp(`^What is live before line ${line}`));
  await workbench.page.keyboard.press("n");
  assert.ok((await workbench.getStep())[0] < evictionStep);
  await workbench.page.keyboard.press("n");
  await workbench.waitForText("step", new RegExp(`^Step ${evictionStep} `));

  await workbench.getByTestId("previous-step").click();
  await workbench.getByTestId("previous-step").click();
  await workbench.page.keyboard.press("Space");
  await workbench.waitForText("step", new RegExp(`^Step ${evictionStep} `));
  await workbench.getButton(/Play/).waitFor();
});

pageTest("the chart stays aligned with its source lines when blocks are folded", async (workbench) => {
  /** Returns the x coordinates at which register colors start or end in the row of the line `code`. */
  const getColorBoundaries = async (code) => {
    const line = workbench.page.locator(".cm-line", { hasText: code });
    await line.scrollIntoViewIfNeeded();
    await workbench.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    // The box also contains the rows of inserted code below the line.
    const { y } = await line.boundingBox();
    const height = await line.evaluate((element) => parseFloat(getComputedStyle(element).lineHeight));
    return workbench.page.locator(".columns canvas[role=img]").evaluate(
      (canvas, y) => {
        const row = canvas.getContext("2d").getImageData(0, y - canvas.getBoundingClientRect().top, canvas.width, 1);
        const isColored = (x) => Math.abs(row.data[4 * x] - row.data[4 * x + 2]) > 80;
        return [...Array(canvas.width).keys()].filter((x) => isColored(x) !== isColored(x - 1)).join();
      },
      Math.round(y + height * 0.7),
    );
  };
  const lines = (await workbench.getText()).split("\n");
  const initialBoundaries = [await getColorBoundaries("%t =w add"), await getColorBoundaries("storew %t")];
  assert.notEqual(initialBoundaries[0], initialBoundaries[1]);

  await workbench.page.locator(".cm-line", { hasText: "%z =w mul" }).click();
  await selectPanelTab(workbench, "Find");
  await workbench.getButton("the cursor's block").click();
  await workbench.page.locator(".cm-foldPlaceholder").waitFor();
  await workbench.getButton("none").waitFor();
  assert.equal((await workbench.getText()).split("\n").length, lines.length - 5);
  assert.deepEqual([await getColorBoundaries("%t =w add"), await getColorBoundaries("storew %t")], initialBoundaries);

  await workbench.getButton("Back to a spill").click();
  await workbench.getButton("Back to a spill").click();
  await workbench.page.locator(".cm-line", { hasText: "%y =w add" }).waitFor();
});
