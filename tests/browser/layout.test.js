// The layout on a projector, a large screen and a phone, and in a presentation.
import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

const SCREENS = [
  { name: "1280×720", viewport: { width: 1280, height: 720 } },
  { name: "1920×1080", viewport: { width: 1920, height: 1080 } },
  { name: "a phone", viewport: { width: 390, height: 844 } },
  { name: "a presentation", viewport: { width: 1280, height: 720 }, isPresenting: true },
];
/** What must be in view together at each step. */
const STEP_SELECTOR = '[data-testid="explanation"] > :is(h3, p), .cards > .sets, .pseudocode [aria-current="true"]';
const LABEL_SELECTOR = "header, .tabs, .text-header, .legend, .panel-tabs, footer";

/**
 * Runs in the page. Describes each text under `selector` that is clipped, or that overlaps another.
 * A text under `scrolledSelector` may be scrolled out of view vertically.
 */
function findTextLayoutErrors([selector, scrolledSelector]) {
  const TOLERANCE = 1;
  const boxes = [];
  for (const root of document.querySelectorAll(`${selector}, ${scrolledSelector}`)) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const range = document.createRange();
      range.selectNode(node);
      for (const rect of node.data.trim() ? range.getClientRects() : []) {
        boxes.push({ node, rect, root, canScroll: !root.matches(selector) });
      }
    }
  }
  const layoutErrors = [];
  for (const [index, { node, rect, root, canScroll }] of boxes.entries()) {
    // A font's box is higher than its glyphs.
    const [top, bottom] = [rect.top + rect.height / 5, rect.bottom - rect.height / 5];
    for (let element = node.parentElement; element; element = element.parentElement) {
      if (element !== document.body && getComputedStyle(element).overflowX === "visible") continue;
      const clip = element.getBoundingClientRect();
      const isClipped =
        Math.max(clip.left - rect.left, rect.right - clip.right) > TOLERANCE ||
        (!canScroll && Math.max(clip.top - top, bottom - clip.bottom) > TOLERANCE);
      if (isClipped) layoutErrors.push(`"${node.data}" is clipped by ${element.localName}.${element.className}`);
    }
    for (const other of boxes.slice(0, index)) {
      const width = Math.min(rect.right, other.rect.right) - Math.max(rect.left, other.rect.left);
      const height = Math.min(bottom, other.rect.bottom) - Math.max(top, other.rect.top);
      const isComparable = root === other.root || !(canScroll || other.canScroll);
      if (isComparable && Math.min(width, height) > TOLERANCE) layoutErrors.push(`"${node.data}" overlaps "${other.node.data}"`);
    }
  }
  return layoutErrors;
}

const waitForFrame = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done())));

/** Calls `check` with the description of each of `SCREENS`, while the page shows that screen. */
async function forEachScreen(workbench, check) {
  for (const { name, viewport, isPresenting } of SCREENS) {
    await workbench.page.setViewportSize(viewport);
    if (isPresenting) await workbench.getButton("Present").click();
    await waitForFrame(workbench.page);
    await check(name);
    if (isPresenting) await workbench.getButton("End").click();
  }
}

for (const example of ["Sum of squares", "Graph coloring"]) {
  pageTest(`each step of "${example}" shows its explanation, sets and pseudocode line together`, async (workbench) => {
    const { page } = workbench;
    await page.emulateMedia({ reducedMotion: "reduce" });
    await workbench.openExample(example);
    await forEachScreen(workbench, async (screen) => {
      await page.keyboard.press("End");
      for (let step, stepCount; step === undefined || step < stepCount; ) {
        await page.keyboard.press("PageDown");
        await waitForFrame(page);
        [step, stepCount] = await workbench.getStep();
        const layoutErrors = await page.evaluate(findTextLayoutErrors, [`${STEP_SELECTOR}, ${LABEL_SELECTOR}`, ".inserted-row"]);
        assert.deepEqual(layoutErrors, [], `step ${step} on ${screen}`);
      }
    });
  });
}

pageTest("no label is clipped or overlaps on the real machines", async (workbench) => {
  const { page } = workbench;
  await page.emulateMedia({ reducedMotion: "reduce" });
  await workbench.openExample("LLVM IR");
  for (const [machine, algorithm] of [
    ["x86-64", "Linear scan"],
    ["aarch64", "Iterated coalescing"],
  ]) {
    await workbench.chooseMenuItem("Machine", machine);
    await workbench.chooseMenuItem("Algorithm", algorithm);
    await workbench.selectTab("Columns");
    await forEachScreen(workbench, async (screen) => {
      for (const phase of ["Allocate", "Result"]) {
        await workbench.selectTab(phase);
        await waitForFrame(page);
        const layoutErrors = await page.evaluate(findTextLayoutErrors, [LABEL_SELECTOR, ".inserted-row, .sets"]);
        assert.deepEqual(layoutErrors, [], `${phase} for ${machine} on ${screen}`);
      }
      assert.ok((await workbench.getByTestId("inserted-code").count()) > 0);
    });
  }
});

pageTest("a phone has one row of header, and the picture beside the text", async (_, site) => {
  const workbench = await site.openPage({ viewport: { width: 390, height: 844 }, hasTouch: true });
  const getBox = (selector) => workbench.page.locator(selector).boundingBox();
  assert.ok((await getBox("header")).height < 45);
  const [text, picture] = [await getBox(".editor"), await getBox(".columns")];
  assert.ok(picture.width === 390 && picture.width - text.width > 200 && picture.height > 260);

  await workbench.getButton("More").tap();
  await workbench.getButton("More registers").tap();
  await workbench.waitForText("registers", "4 registers");
  await workbench.getByTestId("first-step").tap();
  await workbench.getByTestId("next-step").tap();
  await workbench.waitForText("step", /^Step 2 of/);
  assert.equal(await workbench.page.evaluate(() => document.documentElement.scrollWidth), 390);
});

pageTest("a presentation has help, and PageDown steps after a click in the code", async (workbench) => {
  const { page } = workbench;
  await workbench.selectTab("Allocate");
  const [step] = await workbench.getStep();
  await workbench.getButton("Present").click();
  await page.locator(".cm-line").nth(3).click();
  await page.keyboard.press("PageDown");
  await workbench.waitForText("step", `Step ${step + 1} of`);
  await page.keyboard.press("?");
  await page.getByText("The first or last step").waitFor();
});

pageTest("PageDown and PageUp change the lesson page", async (workbench) => {
  const { page } = workbench;
  await workbench.getButton("Start the lessons").click();
  await workbench.getButton("Present").click();
  for (const [key, expected] of [
    ["PageDown", "· 2 of"],
    ["PageUp", "· 1 of"],
  ]) {
    await page.keyboard.press(key);
    await page.locator(".lesson h2", { hasText: expected }).waitFor();
  }
});

pageTest("the top line stays in place through a zoom and a presentation", async (workbench) => {
  const { page } = workbench;
  await workbench.paste(Array.from({ length: 300 }, (_, index) => `print ${index}`).join("\n"));
  await page.locator(".columns .canvas-scroller").evaluate((scroller) => scroller.scrollTo(0, 5000));
  const getTopLine = async () => {
    for (let frame = 0; frame < 3; frame++) await waitForFrame(page);
    const { y, height } = await page.locator(".text-header").boundingBox();
    return page.evaluate((y) => document.elementFromPoint(120, y).closest(".cm-line").textContent, y + height + 12);
  };
  const expected = await getTopLine();
  for (const name of ["Present", "End", "Zoom in", "Zoom in"]) {
    await workbench.getButton(name).click();
    assert.equal(await getTopLine(), expected, `after ${name}`);
  }
});

pageTest("of two steps within one frame, the second decides the visible lines", async (workbench) => {
  const { page } = workbench;
  const lines = Array.from({ length: 300 }, (_, index) => `print ${index}`);
  await workbench.paste(["x = 1", ...lines, "print x"].join("\n"));
  await page.evaluate(async () => {
    // Liveness starts at the last line, and allocation at the first.
    for (const tab of document.querySelectorAll(".tabs button")) {
      if (["Liveness", "Allocate"].includes(tab.textContent)) tab.click();
      await new Promise(queueMicrotask);
    }
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
  assert.match(await page.locator(".step h2").innerText(), /line 1$/);
  assert.ok((await page.locator(".columns .canvas-scroller").evaluate((scroller) => scroller.scrollTop)) < 100);
});
