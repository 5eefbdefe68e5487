// The resting picture: the Result step, the rows of inserted code, zoom and pane edges.
import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

const getRows = (workbench) => workbench.getByTestId("inserted-code").locator("span").allTextContents();
const getLineHeight = (workbench) =>
  workbench.page.locator(".cm-content").evaluate((content) => parseFloat(getComputedStyle(content).lineHeight));

async function waitForRowCount(workbench, count) {
  await workbench.page.waitForFunction(
    (count) => document.querySelectorAll('[data-testid="inserted-code"]').length === count,
    count,
  );
}

pageTest("a first visit shows the result with its spill code, and → starts over", async (_, site) => {
  const workbench = await site.openPage();
  const { page } = workbench;
  await workbench.waitForText("explanation", /^n, p and r are spilled.*After line 5, 5 values are live/s);
  await waitForRowCount(workbench, 7);
  assert.deepEqual((await getRows(workbench)).slice(0, 3), ["store n → sc0", "store p → ptr0", "reload n ← sc0"]);
  assert.doesNotMatch(await workbench.getText(), /store|reload/);

  const hotRow = await workbench.getByTestId("inserted-code").filter({ hasText: "×10" }).boundingBox();
  const nextLine = await page.locator(".cm-line", { hasText: "goto L1" }).boundingBox();
  assert.ok(Math.abs(hotRow.y + hotRow.height - nextLine.y) < 1, "the reload is directly above the jump");

  await page.keyboard.press("ArrowRight");
  await workbench.waitForText("step", /^Step 1 of/);
  await waitForRowCount(workbench, 0);
  await workbench.selectTab("Resolve");
  await waitForRowCount(workbench, 1);
  assert.deepEqual(workbench.errors, []);
});

pageTest("spill code can be turned off, and a row of it can be asked about", async (workbench) => {
  await waitForRowCount(workbench, 8);
  await workbench.getByTestId("inserted-code").first().click();
  await workbench.getButton("Why this?").waitFor();
  await workbench.page.getByLabel("Spill code").uncheck();
  await waitForRowCount(workbench, 0);
});

pageTest("Fit shows the whole function, and the zoom and a dragged pane edge survive a reload", async (workbench) => {
  const { page } = workbench;
  const height = await getLineHeight(workbench);
  await workbench.getButton("Zoom in").click();
  await page.waitForFunction(
    (height) => parseFloat(getComputedStyle(document.querySelector(".cm-content")).lineHeight) > height,
    height,
  );
  await workbench.getButton("Fit").click();
  await page.waitForFunction(() => {
    const closingLine = [...document.querySelectorAll(".cm-line")].find((line) => line.textContent === "}");
    return closingLine?.getBoundingClientRect().bottom <= document.querySelector(".legend").getBoundingClientRect().top;
  });

  const edge = await page.getByRole("separator", { name: "Width of the text" }).boundingBox();
  await page.mouse.move(edge.x + edge.width / 2, 300);
  await page.mouse.down();
  await page.mouse.move(520, 300);
  await page.mouse.up();
  await page.waitForFunction(() => Math.abs(document.querySelector(".editor").offsetWidth - 520) <= 1);

  await workbench.getButton("Zoom out").click();
  await page.getByRole("separator", { name: "Width of the side panel" }).press("ArrowLeft");
  const measureLayout = async () => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    const boxes = await Promise.all([".editor", "aside"].map((selector) => page.locator(selector).boundingBox()));
    return [await getLineHeight(workbench), ...boxes.map(({ width }) => width), await workbench.getStep()];
  };
  const expected = await measureLayout();
  await page.reload();
  await workbench.waitUntilIdle();
  assert.deepEqual(await measureLayout(), expected);
});

pageTest("the result links each spilled value to its cause", async (_, site) => {
  const workbench = await site.openPage();
  await workbench.getButton("Why is p spilled?").click();
  await workbench.waitForText("why", /Why is p spilled/);
});

pageTest("a step animates from its conflict without delaying keys, unless motion is reduced", async (workbench) => {
  const { page } = workbench;
  await workbench.selectTab("Allocate");
  // Reads the page in the first frame after the keys.
  const pressKeys = (key, shiftKey, count) =>
    page.evaluate(
      async ([key, shiftKey, count]) => {
        await new Promise((done) => setTimeout(done, 700));
        for (let index = 0; index < count; index++) {
          document.body.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));
        }
        await new Promise(requestAnimationFrame);
        return {
          step: parseInt(document.querySelector('[data-testid="step"]').textContent.slice("Step ".length)),
          frameCount: new Set([...document.querySelectorAll(".columns canvas")].map((it) => it.toDataURL())).size,
          isAnimated: document.getAnimations().length > 0,
        };
      },
      [key, shiftKey, count],
    );
  const { step, ...animation } = await pressKeys("ArrowRight", true, 1);
  assert.deepEqual(animation, { frameCount: 2, isAnimated: true });
  await page.locator("canvas.transition").waitFor({ state: "detached" });
  assert.equal((await pressKeys("ArrowRight", false, 3)).step, step + 3);
  await page.emulateMedia({ reducedMotion: "reduce" });
  assert.deepEqual(await pressKeys("ArrowRight", false, 1), { step: step + 4, frameCount: 1, isAnimated: false });
});
