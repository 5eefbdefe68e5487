// The flows that must work in every browser. Each browser starts once, and each flow has its own profile.
import assert from "node:assert/strict";
import { mkdtempDisposableSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { TIMEOUT_MS, repositoryRoot, serveDirectory } from "./harness.js";
import { BROWSER_LAUNCHERS, CrossBrowserPage, getTestIdSelector } from "./cross-browser-page.js";

const PROGRAM = "live-in: a b c\nd = a + b\ne = d + a\nf = e + b\nreturn f + c";
const LESSON = [
  "# Mine\n\n## Two questions",
  `\`\`\`program\n${PROGRAM}\n\`\`\``,
  "```regscope\nregisters: 3\nstep: evict c\n```",
  "First?\n\n- [x] Use --coloring -- It is an option.\n- [ ] No -- It is not.",
  "Second?\n\n- [ ] Left -- Look again.\n- [x] Right -- It is last.",
  "## The end\n\n```regscope\nstep: end\n```",
].join("\n\n");
const [EXPLANATION, STEP, VERDICT] = ["explanation", "step", "verdict"].map(getTestIdSelector);

const captureChart = (tab) => tab.page.$eval(".columns canvas[role=img]", (canvas) => canvas.toDataURL());

/** Each flow receives a tab with the loaded page, an empty directory for files, and the test's context. */
const FLOWS = {
  async "loads, and analyzes typed text"(tab) {
    const { keyboard } = tab.page;
    await tab.waitForText(VERDICT, /Checked/);
    await tab.typeProgram("x = = 1");
    await tab.waitForText(getTestIdSelector("problems"), /expected/i);
    await tab.replaceText(".cm-content", "x = 1\n");
    await keyboard.press("Tab");
    await keyboard.type("return x");
    await tab.waitUntilIdle();
    await tab.waitForText(VERDICT, /Checked/);
    await keyboard.press("Escape");
    await keyboard.press("Tab");
    assert.equal(await tab.page.$(".cm-content:focus"), null);
    assert.equal(await tab.getText(".cm-line"), "x = 1\n    return x");
  },

  async "steps, and changes the algorithm and the machine"(tab) {
    await tab.typeProgram(PROGRAM);
    const result = await captureChart(tab);
    await tab.page.keyboard.press("Home");
    await tab.waitForText(STEP, /^Step 1 of/);
    await tab.page.keyboard.press("ArrowRight");
    await tab.waitForText(STEP, /^Step (?!1 )/);
    assert.notEqual(await captureChart(tab), result);

    await tab.chooseMenuItem("Algorithm", /^Iterated coalescing/);
    await tab.click(".tabs button", /Allocate/);
    await tab.waitForText(EXPLANATION, /graph/);
    await tab.chooseMenuItem("Machine", /^x86-64/);
    await tab.click(".tabs button", /Output/);
    await tab.waitForText(".listing", /[re]ax/);
    await tab.waitForText(VERDICT, /Checked/);
  },

  async "runs a program"(tab) {
    await tab.typeProgram("live-in: a\nb = a * 2\nreturn b + 1");
    await tab.click(".tabs button", /Run/);
    await tab.waitForText(EXPLANATION, /Ready to run/);
    await tab.replaceText("aside label input", "100");
    await tab.click(getTestIdSelector("last-step"));
    await tab.waitForText(EXPLANATION, /The function returns 201/);
  },

  async "shares a link that opens in another profile"(tab, directory) {
    await tab.typeProgram(PROGRAM);
    await tab.click(".tabs button", /Allocate/);
    await tab.click(getTestIdSelector("share"));
    await tab.waitForText(getTestIdSelector("share"), /Copied|In the address/);
    const url = await tab.page.evaluate(() => location.href);
    const otherTab = await CrossBrowserPage.open(tab.page.browser(), url, directory);
    assert.equal(await otherTab.getText(".cm-line"), PROGRAM);
    assert.equal(await otherTab.getText(STEP), await tab.getText(STEP));
    await otherTab.close();
  },

  async "restores a draft after a reload"(tab) {
    await tab.typeProgram(PROGRAM);
    await tab.page.reload();
    await tab.waitUntilIdle();
    assert.equal(await tab.getText(".cm-line"), PROGRAM);
  },

  async "exports figures and the listing"(tab, directory, context) {
    await tab.typeProgram(PROGRAM);
    for (const [title, extension, expected] of [
      [/^SVG/, ".svg", /^<svg .*>d = a \+ b<.*<\/svg>/s],
      [/^PNG/, ".png", /^.PNG.*IEND/s],
      [/^Listing/, ".txt", /return r\d/],
    ]) {
      await tab.chooseMenuItem("Export", title);
      const checkDownload = () => {
        const name = readdirSync(directory).find((name) => name.endsWith(extension));
        assert.match(readFileSync(join(directory, name), "latin1"), expected);
      };
      await context.waitFor(checkDownload, { timeout: TIMEOUT_MS });
    }
  },

  async "opens a lesson, and checks each of its questions"(tab, directory) {
    const path = join(directory, "mine.md");
    writeFileSync(path, LESSON);
    await (await tab.page.$("input[type=file]")).uploadFile(path);
    await tab.waitForText(EXPLANATION, /Evict c/);
    await tab.click("button.answer", /^Use --coloring$/);
    await tab.waitForText(getTestIdSelector("lesson"), /First\?.*Right\. It is an option\..*Second\?/s);
    await tab.click("button.answer", /^Left$/);
    await tab.waitForText(getTestIdSelector("lesson"), /Second\?.*No\. Look again\./s);
    await tab.click(".lesson button", /^Next$/);
    await tab.waitForText(STEP, /^Step (\d+) of \1$/);
  },
};

for (const [browserName, launchBrowser] of Object.entries(BROWSER_LAUNCHERS)) {
  describe(browserName, () => {
    let browser, site;
    before(async () => {
      browser = await launchBrowser();
      site = await serveDirectory(join(repositoryRoot, "dist"));
    });
    after(async () => {
      await browser?.close();
      site?.server.close();
    });
    for (const [name, runFlow] of Object.entries(FLOWS)) {
      test(name, async (context) => {
        using directory = mkdtempDisposableSync(join(tmpdir(), "regscope-"));
        const tab = await CrossBrowserPage.open(browser, site.url, directory.path);
        context.after(() => tab.close());
        await runFlow(tab, directory.path, context);
      });
    }
  });
}
