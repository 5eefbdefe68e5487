// Panning, zooming and dragging in the flow graph and the interference graph.
import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

/** Returns the scroll position and the size of the content of `scroller`. */
const getScrollMetrics = (scroller) =>
  scroller.evaluate(({ scrollTop, scrollHeight, clientHeight }) => ({ scrollTop, scrollHeight, clientHeight }));

async function dragMouse(mouse, [x, y], [dx, dy]) {
  await mouse.move(x, y);
  await mouse.down();
  await mouse.move(x + dx, y + dy, { steps: 3 });
  await mouse.up();
}

pageTest("the flow graph follows the cursor, pans and zooms", async (workbench) => {
  const { page } = workbench;
  const loops = Array.from({ length: 20 }, (_, n) => `L${n}: i = i + 1\nif i < ${n} goto L${n}\n`);
  await workbench.paste(`i = 0\n${loops.join("")}return i`);
  await workbench.selectTab("Flow graph");
  const scroller = page.locator(".flow .canvas-scroller");
  const element = await scroller.elementHandle();
  const waitUntil = (predicate) => page.waitForFunction(predicate, element);
  await page.locator(".cm-content").focus();
  await page.keyboard.press("ControlOrMeta+End");
  await waitUntil((element) => element.scrollTop + element.clientHeight >= element.scrollHeight - 1);

  const { x, y } = await scroller.boundingBox();
  const initialMetrics = await getScrollMetrics(scroller);
  await dragMouse(page.mouse, [x + 20, y + 50], [0, 200]);
  assert.ok(Math.abs((await getScrollMetrics(scroller)).scrollTop - (initialMetrics.scrollTop - 200)) <= 1);

  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await page.waitForFunction(([element, height]) => element.scrollHeight > 1.2 * height, [element, initialMetrics.scrollHeight]);
  await page.locator(".canvas-controls").getByText("Fit").click();
  await waitUntil((element) => element.scrollHeight === element.clientHeight);
});

pageTest("a dragged node keeps its position in a link", async (workbench, site) => {
  const { page } = workbench;
  await workbench.paste("a -- b\nb -- c\nc -- a\n");
  const box = await page.locator(".interference").boundingBox();
  const findNode = async () => {
    for (let y = box.y + 60; y < box.y + box.height; y += 24) {
      for (let x = box.x + 20; x < box.x + box.width; x += 24) {
        await page.mouse.move(x, y);
        if (await page.locator(".interference [data-grab]").count()) return [x, y];
      }
    }
    assert.fail("no node can be dragged");
  };
  const captureCanvas = (tab) => tab.page.locator(".interference canvas[role=img]").evaluate((canvas) => canvas.toDataURL());
  const initialImage = await captureCanvas(workbench);
  await dragMouse(page.mouse, await findNode(), [30, 30]);
  await workbench.getByTestId("share").click();
  await page.waitForURL(/#v/);
  const otherTab = await site.openPage({}, page.url());
  const draggedImage = await captureCanvas(workbench);
  assert.notEqual(draggedImage, initialImage);
  assert.equal(await captureCanvas(otherTab), draggedImage);

  await workbench.getButton("Reset layout").click();
  assert.equal(await captureCanvas(workbench), initialImage);
});
