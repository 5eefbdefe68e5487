import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { pageTest } from "./harness.js";

const TEACHING_MENU = "Lessons and exercises";

pageTest("every lesson can be completed, and each question has correct and incorrect answers", async (workbench) => {
  const { page } = workbench;
  await workbench.getButton("Start the lessons").click();
  const [nextButton, answers] = [page.locator(".lesson .primary"), workbench.getByTestId("lesson").locator(".answer")];
  const finishedLessons = new Set();
  while (await nextButton.isVisible()) {
    await workbench.waitUntilIdle();
    assert.equal(await workbench.getByTestId("verdict").innerText(), "Checked");
    if ((await nextButton.innerText()) !== "Next") {
      const verdicts = [];
      for (const answer of await answers.all()) {
        await answer.click();
        verdicts.push((await workbench.getByTestId("feedback").innerText()).match(/^(Right|No)\.\s+\S/)[1]);
      }
      assert.deepEqual(new Set(verdicts), new Set(["Right", "No"]));
      finishedLessons.add((await page.locator(".lesson h2").textContent()).split(" · ")[0]);
    }
    await nextButton.click();
  }
  assert.equal(finishedLessons.size, 12);
});

pageTest("a lesson file opens at its step, and its HTML is escaped", async (workbench) => {
  const lesson = [
    "# Mine <script>alert(1)</script>",
    "## <img src=x onerror=alert(1)>",
    "```program\nlive-in: a b c\nd = a + b\ne = d + a\nf = e + b\nreturn f + c\n```",
    "```regscope\nstep: evict c\n```",
    "[here](javascript:alert(1)) ![x](https://example.org/x.png) <iframe src=x></iframe>",
  ].join("\n\n");
  const openLesson = (text) =>
    workbench.page.setInputFiles("input[type=file]", {
      name: "mine.md",
      mimeType: "text/markdown",
      buffer: Buffer.from(text),
    });
  await openLesson(lesson);
  await workbench.waitForText("explanation", "Evict c to make room for d");
  await workbench.waitForText("lesson", "<img src=x onerror=alert(1)>");
  assert.equal(await workbench.page.locator(".lesson :is(a, img, script, iframe)").count(), 0);

  await openLesson(lesson.replace("evict c", "sometime"));
  await workbench.page
    .getByRole("alert")
    .filter({ hasText: /mine\.md: on line 14, invalid step `sometime`/ })
    .waitFor();
});

pageTest("an incorrect prediction is rejected with a reason, and any valid one is accepted", async (workbench) => {
  await workbench.page.getByTitle(TEACHING_MENU).click();
  await workbench.page.getByText("Predict the next step").click();
  await workbench.waitForText("exercise", "Which register does %n get at line 1?");
  const clickAnswer = (name) => workbench.getByTestId("exercise").getByRole("button", { name }).click();
  await clickAnswer("r0");
  await workbench.waitForText("feedback", "No. r0 is taken by %a.");
  await clickAnswer("r2");
  await workbench.waitForText("feedback", /^Right\. The rules allow several/);
  await workbench.waitForText("explanation", "Give r1 to %n");
  await workbench.getButton("Next question").click();
  await workbench.waitForText("exercise", /Which register does %n get at line 4|In which set/);
});

pageTest("a graph is colored by hand, and a new problem starts with a question", async (workbench) => {
  await workbench.openExample("An interference graph");
  await workbench.page.getByTitle(TEACHING_MENU).click();
  await workbench.page.getByText("Color it by hand").click();
  const clickChoice = (name) => workbench.getByTestId("exercise").getByRole("button", { name }).click();
  await clickChoice("a (2)");
  await clickChoice("c (2)");
  await workbench.waitForText("feedback", /^No\. c has 2 neighbors/);
  for (const move of ["b (1)", "c (1)", "d (0)", "r1", "r1"]) await clickChoice(move);
  await workbench.waitForText("feedback", "No. d has that register, and interferes with c.");
  for (const move of ["r0", "r1", "r0"]) await clickChoice(move);
  await workbench.waitForText("exercise", "Every node is colored or spilled.");

  await workbench.page.getByTitle(TEACHING_MENU).click();
  await workbench.page.locator(".menu-panel").getByText("One spill").click();
  await workbench.waitForText("exercise", "Which register does");
  await workbench.waitForText("stats", /^1 store/);
});

pageTest("presentation mode hides the header and selected panes, and steps on PageDown", async (workbench) => {
  const { page } = workbench;
  await workbench.selectTab("Allocate");
  const [step] = await workbench.getStep();
  const getFontSize = () => page.evaluate(() => parseFloat(getComputedStyle(document.documentElement).fontSize));
  const initialFontSize = await getFontSize();
  await workbench.getButton("Present").click();
  assert.ok((await getFontSize()) > initialFontSize && !(await page.locator("header").isVisible()));
  await page.keyboard.press("PageDown");
  await workbench.waitForText("step", `Step ${step + 1} of`);
  await workbench.getButton("Code").click();
  assert.ok(
    !(await page.locator(".pseudocode").isVisible()) && (await workbench.getByTestId("set-active").isVisible()),
  );
  await workbench.getButton("End").click();
  await page.keyboard.press("?");
  await page.getByText("The first or last step").waitFor();
});

pageTest("axe reports no serious violation in either theme, and the chart has a table", async (workbench) => {
  const { page } = workbench;
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  const assertAccessible = async (description) => {
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      const seriousViolations = violations.filter((violation) => ["serious", "critical"].includes(violation.impact));
      assert.deepEqual(
        seriousViolations.flatMap((violation) => violation.nodes.map((node) => `${violation.id}: ${node.html}`)),
        [],
        `${description}, ${colorScheme}`,
      );
    }
  };
  await assertAccessible("the first visit");
  await workbench.selectTab("Allocate");
  await workbench.getButton("Next spill").click();
  await workbench.selectTab("Output");
  await assertAccessible("the output");
  await workbench.selectTab("Columns");
  await workbench.getButton("As a table").click();
  assert.match(await page.locator(".as-table tr", { hasText: "%a" }).innerText(), /r0 from 1 to 3, stack from 3/);
  await assertAccessible("the table");
  await workbench.selectTab("Run");
  await workbench.waitForText("explanation", "Ready to run");
  await assertAccessible("a run");
});
