import assert from "node:assert/strict";
import { join } from "node:path";

import { Workbench, pageTest, repositoryRoot } from "./harness.js";

const buildProgram = (name) => `function w $${name}(w %a) {\n@start\nret %a\n}`;

async function reloadPage(workbench) {
  await workbench.page.reload();
  await workbench.waitUntilIdle();
}

pageTest("edited text persists across a reload and opening an example", async (workbench) => {
  await workbench.paste(buildProgram("mine"));
  await reloadPage(workbench);
  assert.equal(await workbench.getText(), buildProgram("mine"));

  await workbench.openExample("Calls");
  await workbench.paste(buildProgram("other"));
  await workbench.openExample("One spill");
  await reloadPage(workbench);
  assert.match(await workbench.getText(), /\$poly/);
  await workbench.openExample("A first look (edited)");
  assert.equal(await workbench.getText(), buildProgram("mine"));
  await workbench.openExample("Calls (edited)");
  assert.equal(await workbench.getText(), buildProgram("other"));
});

pageTest("two tabs that edit one draft lose neither text", async (workbench, site) => {
  await workbench.paste(buildProgram("shared"));
  await reloadPage(workbench);
  const second = await Workbench.open(workbench.page.context(), site.url);
  await second.paste(buildProgram("right"));
  await reloadPage(second);
  await workbench.paste(buildProgram("left"));
  await reloadPage(workbench);
  const storedTexts = await workbench.page.evaluate(() => Object.values(localStorage).map((item) => JSON.parse(item).text));
  assert.deepEqual(storedTexts.filter(Boolean).sort(), [buildProgram("left"), buildProgram("right")]);
});

pageTest("a draft of format 1 opens", async (workbench) => {
  await workbench.page.evaluate((text) => {
    const draft = { version: 1, name: "Homework", text, setup: "registers: 5\n", saved: 1798761600000, edited: true };
    localStorage.setItem("regscope.draft.1", JSON.stringify(draft));
    localStorage.setItem("regscope.latest", '{"version":1,"draft":"1"}');
  }, buildProgram("stored"));
  await reloadPage(workbench);
  assert.equal(await workbench.getText(), buildProgram("stored"));
  await workbench.waitForText("registers", "5 registers");
});

pageTest("a dropped file opens, and is not pasted into the text", async (workbench) => {
  const dataTransfer = await workbench.page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.ssa"));
    return transfer;
  }, buildProgram("dropped"));
  await workbench.page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await workbench.page.getByText("dropped.ssa").waitFor();
  await workbench.waitUntilIdle();
  assert.equal(await workbench.getText(), buildProgram("dropped"));
  await workbench.page.getByTitle("Examples and drafts").click();
  assert.equal(await workbench.page.locator(".draft").count(), 1);
});

pageTest("each tab reloads its own text and settings", async (first, site) => {
  await first.paste(buildProgram("old"));
  await reloadPage(first);
  const second = await Workbench.open(first.page.context(), site.url);
  await first.paste(buildProgram("new"));
  await reloadPage(first);
  await second.getButton("More registers").click();
  await reloadPage(second);
  await reloadPage(first);
  assert.deepEqual([await first.getText(), await second.getText()], [buildProgram("new"), buildProgram("old")]);
  await first.waitForText("registers", "3 registers");
  await second.waitForText("registers", "4 registers");
  await first.page.getByTitle("Examples and drafts").click();
  await first.page.locator(".draft").first().waitFor();
  assert.equal(await first.page.locator(".draft").count(), 1);
});

pageTest("a draft can be renamed", async (workbench) => {
  const { page } = workbench;
  await workbench.paste(buildProgram("mine"));
  await page.getByTitle("Examples and drafts").click();
  await workbench.getButton(/^Rename/).click();
  await page.getByLabel("Name of the draft").waitFor();
  await page.keyboard.type("Homework 3\n");
  await page.locator(".draft", { hasText: "Homework 3" }).waitFor();
  await reloadPage(workbench);
  assert.equal(await page.locator(".document-name").innerText(), "Homework 3");
});

pageTest("a lesson's page and a dump's position survive a reload", async (workbench) => {
  const { page } = workbench;
  await page.setInputFiles("input[type=file]", join(repositoryRoot, "www/lessons/phis.md"));
  await page.locator(".lesson").getByRole("button", { name: "Next" }).click();
  await workbench.waitUntilIdle();
  const getState = async () => [await page.locator("aside").innerText(), await workbench.getText()];
  const lessonState = await getState();
  await reloadPage(workbench);
  assert.deepEqual(await getState(), lessonState);

  await page.setInputFiles("input[type=file]", join(repositoryRoot, "tests/import/dump/samples/turbo.json"));
  await workbench.waitForText("verdict", "No conflicts");
  await workbench.getByTestId("next-step").click();
  const dumpState = await getState();
  await reloadPage(workbench);
  assert.deepEqual(await getState(), dumpState);
});

/** Lines are long, so that the size rather than the analysis dominates. */
const buildLargeProgram = (megabytes) => buildProgram("big") + `\n# ${"x".repeat(997)}`.repeat(megabytes * 1000);

async function typeOnFirstLine(workbench, text) {
  await workbench.page.locator(".cm-line").first().click();
  await workbench.page.keyboard.press("End");
  await workbench.page.keyboard.type(text);
}

pageTest("an 18 MB file and its last edit survive a reload, and typing does not rewrite it", async (workbench) => {
  const { page } = workbench;
  await workbench.openFile({ name: "big.ssa", buffer: Buffer.from(buildLargeProgram(18)) });
  await page.evaluate(() => (IDBObjectStore.prototype.put = () => console.error("the text was written again")));
  await typeOnFirstLine(workbench, " # π 😀");
  await page.waitForFunction(() => Object.values(localStorage).some((item) => item.includes("😀")));
  await page.keyboard.type(" mine");
  await reloadPage(workbench);
  assert.match(await workbench.getText(), /^function w \$big\(w %a\) \{ # π 😀 mine\n@start/);
  await page.getByTitle("Examples and drafts").click();
  await page.locator(".draft", { hasText: /18,?004 lines/ }).waitFor();
});

pageTest("a long draft of format 1 moves to IndexedDB, and stays if that fails", async (workbench) => {
  const { page } = workbench;
  const text = buildLargeProgram(0.1);
  await page.evaluate((text) => {
    const draft = { version: 1, name: "Homework", text, setup: "", saved: 1798761600000, edited: true };
    localStorage.setItem("regscope.draft.1", JSON.stringify(draft));
    sessionStorage.setItem("aborts-writes", "yes");
  }, text);
  await page.addInitScript(() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (...parameters) {
      const request = put.apply(this, parameters);
      if (sessionStorage.getItem("aborts-writes")) this.transaction.abort();
      sessionStorage.removeItem("aborts-writes");
      return request;
    };
  });
  await reloadPage(workbench);
  await page.waitForFunction(() => !sessionStorage.getItem("aborts-writes"));
  assert.equal(await page.evaluate(() => JSON.parse(localStorage.getItem("regscope.draft.1")).text), text);
  await reloadPage(workbench);
  await page.waitForFunction(() => localStorage.getItem("regscope.draft.1").length < 1000);
  await workbench.openExample("Homework");
  assert.match(await workbench.getText(), /\$big/);
});

pageTest("asks for confirmation before discarding edits that cannot be stored", async (workbench) => {
  await workbench.page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await workbench.openFile({ name: "big.ssa", buffer: Buffer.from(buildLargeProgram(6)) });
  await workbench.page.getByRole("alert").filter({ hasText: "a reload will close it" }).getByRole("button").click();
  await typeOnFirstLine(workbench, " # mine");
  await workbench.page.getByRole("alert").filter({ hasText: "no room" }).waitFor();
  workbench.page.once("dialog", (dialog) => dialog.dismiss());
  await workbench.openExample("Calls");
  assert.match(await workbench.getText(), /# mine/);
});

pageTest("a watched file that is deleted is reported until it returns", async (workbench, site) => {
  const { page } = workbench;
  let fileVersion = "1\nmine.tac";
  await page.route("**/file.stamp", (route) => route.fulfill({ body: fileVersion }));
  await page.route("**/file", (route) => route.fulfill({ body: "return 1" }));
  await page.goto(`${site.url}?watch`);
  await workbench.waitForText("verdict", "Checked");
  fileVersion = "";
  await workbench.waitForText("verdict", "No file");
  await page.getByRole("alert").filter({ hasText: "deleted" }).waitFor();
  fileVersion = "1\nmine.tac";
  await workbench.waitForText("verdict", "Checked");
});
