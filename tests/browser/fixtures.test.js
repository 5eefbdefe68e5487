// Links and drafts that a released version wrote must open with the same text, settings and step.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";

import { pageTest, repositoryRoot } from "./harness.js";

const readFixture = (name) => JSON.parse(readFileSync(join(repositoryRoot, "tests/fixtures/v1", name), "utf8"));
const decodeFragment = (fragment) => String(inflateSync(Buffer.from(fragment.slice("#v1.".length), "base64url")));

/** Returns the numbers of the steps that the release lacked: those of Build graph, and those of instructions in Liveness. */
async function findAddedSteps(workbench) {
  const findPhaseStart = async (title) => {
    await workbench.selectTab(title);
    await workbench.page.locator('.tabs [aria-current="true"]', { hasText: title }).waitFor();
    return (await workbench.getStep())[0];
  };
  const addedSteps = [];
  const addSteps = (start, end) => {
    for (let step = start; step < end; step++) addedSteps.push(step);
  };
  if (await workbench.getButton("Build graph").count()) {
    addSteps(await findPhaseStart("Build graph"), await findPhaseStart("Allocate"));
  }
  if (await workbench.getButton("Liveness").count()) {
    // From the last step of the phase, stepping back by block ends at step 1, which is an instruction's.
    let end = await findPhaseStart("Intervals");
    while (end > 1) {
      await workbench.page.keyboard.press("Shift+B");
      await workbench.waitForText("step", new RegExp(`^Step (?!${end} )`));
      const [step] = await workbench.getStep();
      addSteps(step === 1 ? step : step + 1, end);
      end = step;
    }
  }
  return addedSteps;
}

/** Returns the step counter as it would be without the added steps and the phase Result. */
async function getVersion1Step(workbench) {
  const { page } = workbench;
  const text = await workbench.getByTestId("step").innerText();
  if (!/^Step \d+ of \d+$/.test(text)) return text;
  // An answer has no phase Result.
  const isAnswer = (await page.locator('.answer-tab[aria-pressed="true"]').count()) > 0;
  const [step, count] = await workbench.getStep();
  const addedSteps = await findAddedSteps(workbench);
  await page.locator(".scrubber input").fill(String(step - 1));
  await workbench.waitForText("step", text);
  const version1StepCount = count - addedSteps.length - (isAnswer ? 0 : 1);
  const version1Step = step - addedSteps.filter((addedStep) => addedStep < step).length;
  return `Step ${Math.min(version1Step, version1StepCount)} of ${version1StepCount}`;
}

/** Returns the text of the elements that the fixtures record as `shown`, without the cost. */
async function getDisplayedState(workbench) {
  const getText = async (locator) => (await locator.allTextContents()).join();
  return {
    step: await getVersion1Step(workbench),
    stats: (await getText(workbench.getByTestId("stats"))).replace(/ · cost \d+$/, ""),
    registers: await getText(workbench.getByTestId("registers")),
    view: await getText(workbench.page.locator('.views [aria-current="true"]')),
  };
}

/** Clicks Share, and returns the link's content in the form of version 1. */
async function shareLink(workbench) {
  await workbench.page.evaluate(() => history.replaceState(null, "", location.pathname));
  await workbench.getByTestId("share").click();
  await workbench.page.waitForURL(/#v2\./);
  const { name, setup, mode, text } = JSON.parse(decodeFragment(new URL(workbench.page.url()).hash));
  return `name: ${name}\n${mode === "run" ? setup.replace("step: end", "step: run") : setup}\n${text}`;
}

pageTest("each version 1 link opens, and sharing it again writes the same content", async (_, site) => {
  for (const { name, fragment, setup, text, shown } of readFixture("links.json")) {
    assert.equal(decodeFragment(fragment), `${setup}\n${text}`, name);
    const workbench = await site.openPage({ permissions: ["clipboard-write"] }, site.url + fragment);
    await workbench.waitForText("step", shown.step.includes(" of ") ? /^Step \d+ of/ : shown.step);
    assert.deepEqual(await getDisplayedState(workbench), shown, name);
    assert.equal(await shareLink(workbench), `${setup}\n${text}`, name);
    assert.deepEqual(workbench.errors, [], name);
    await workbench.page.context().close();
  }
});

pageTest("each version 1 profile restores its document, answer, drafts and theme", async (_, site) => {
  for (const { name, storage, text, shown } of readFixture("drafts.json")) {
    const localStorage = Object.entries(storage).map(([name, value]) => ({ name, value }));
    const storageState = { cookies: [], origins: [{ origin: new URL(site.url).origin, localStorage }] };
    const workbench = await site.openPage({ storageState });
    const { page } = workbench;
    assert.equal(await workbench.getText(), text, name);
    assert.deepEqual(await getDisplayedState(workbench), shown, name);

    const draft = JSON.parse(localStorage.find((item) => item.name.startsWith("regscope.draft.")).value);
    const answerInputs = await page.getByRole("textbox", { name: "My answer" }).all();
    assert.equal((await answerInputs[0]?.inputValue()) ?? "", draft.answer, name);
    assert.equal(await page.locator("html").getAttribute("data-theme"), storage["regscope.theme"] ?? null, name);
    await page.getByTitle("Examples and drafts").click();
    await page.locator(".draft", { hasText: draft.name }).waitFor();
    assert.deepEqual(workbench.errors, [], name);
    await page.context().close();
  }
});
