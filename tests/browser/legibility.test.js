// The picture: the sizes at which the native tests check it, and its truncated lists.
import assert from "node:assert/strict";

import screens from "../scene/legibility/screens.json" with { type: "json" };
import { pageTest } from "./harness.js";

/** Runs in the page. */
function measurePane() {
  const { clientWidth, clientHeight } = document.querySelector(".panes");
  const pageScale = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  return [clientWidth, clientHeight, pageScale];
}

pageTest("the native legibility tests use the sizes of the page", async (workbench) => {
  // The height varies with the number of lines in the legend.
  const tolerances = [0.02, 0.08, 0.01];
  for (const { window_size, is_presenting, pane_size, page_scale } of screens) {
    await workbench.page.setViewportSize({ width: window_size[0], height: window_size[1] });
    if (is_presenting) await workbench.getButton("Present").click();
    await workbench.page.evaluate(() => new Promise(requestAnimationFrame));
    const [actual, expected] = [await workbench.page.evaluate(measurePane), [...pane_size, page_scale]];
    const isClose = actual.every((value, index) => Math.abs(value / expected[index] - 1) <= tolerances[index]);
    assert.ok(isClose, `expected ${expected} in a window of ${window_size}, got ${actual}`);
    if (is_presenting) await workbench.getButton("End").click();
  }
});

pageTest("a count in the picture opens the list that it stands for", async (workbench) => {
  const { page } = workbench;
  const names = Array.from({ length: 60 }, (_, index) => `v${index}`);
  await workbench.paste([...names.map((name) => `${name} = 1`), ...names.map((name) => `print ${name}`)].join("\n"));
  await workbench.selectTab("Flow graph");
  // The one block is centered in the pane, and its count is at the left of its seventh row.
  const pane = await page.locator(".canvas.flow").boundingBox();
  let markerY = pane.y + pane.height / 2;
  for (; ; markerY += 10) {
    assert.ok(markerY < pane.y + pane.height, "expected a count in the block");
    await page.mouse.move(pane.x + pane.width / 2 - 60, markerY);
    if ((await page.locator(".legend").innerText()).includes("Click to list")) break;
  }
  const items = workbench.getByTestId("list-popover").getByRole("button");
  const openList = async () => {
    await page.mouse.click(pane.x + pane.width / 2 - 60, markerY);
    await items.first().waitFor();
  };
  await openList();
  await page.keyboard.press("Escape");
  await workbench.getByTestId("list-popover").waitFor({ state: "detached" });
  await openList();
  assert.ok((await items.count()) >= 120);
  await items.getByText("print v59").click();
  await workbench.getByTestId("list-popover").waitFor({ state: "detached" });
  await page.locator(".cm-line", { hasText: "print v59" }).waitFor();
});
