import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";

import { Workbench, pageTest, executable, repositoryRoot } from "./harness.js";

const USER_PROGRAM = "function w $mine(w %a) {\n@start\nret %a\n}";
const encodeLink = (content) => `#v1.${deflateSync(content).toString("base64url")}`;

pageTest("a link restores text, settings, view and step in a fresh profile", async (workbench, site) => {
  await workbench.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await workbench.paste(`# π 😀\n\n${await workbench.getText()}`);
  await workbench.chooseMenuItem("Algorithm", "hints");
  await workbench.selectTab("Allocate");
  await workbench.getButton("Next spill").click();
  await workbench.selectTab("Flow graph");
  await workbench.getByTestId("share").click();
  await workbench.waitForText("share", "Copied");
  const url = workbench.page.url();
  assert.equal(await workbench.page.evaluate(() => navigator.clipboard.readText()), url);

  const otherTab = await site.openPage({}, url);
  const getState = async (tab) => [
    await tab.getText(),
    await tab.getStep(),
    await tab.getByTestId("explanation").innerText(),
    await tab.page.getByTitle("Algorithm", { exact: true }).innerText(),
    await tab.page.locator('.views [aria-current="true"]').innerText(),
  ];
  assert.deepEqual(await getState(otherTab), await getState(workbench));

  await otherTab.paste(USER_PROGRAM);
  await otherTab.page.reload();
  await otherTab.waitUntilIdle();
  assert.equal(await otherTab.getText(), USER_PROGRAM, "an edit takes precedence over the link");
});

pageTest("a link of format 1 opens, embedded too, and preserves the existing draft", async (workbench, site) => {
  await workbench.paste(USER_PROGRAM);
  const setup =
    "name: Homework 3\nview: columns\nalgorithm: factor\ntarget: teaching\nregisters: 4\n" +
    "with: hints\nstep: allocate 2\n";
  const fragment = encodeLink(`${setup}\nc = a + b\nreturn c * a\n`);
  await workbench.page.goto(site.url + fragment);
  await workbench.waitForText("explanation", "Give r1 to a");
  await workbench.waitForText("registers", "4 registers");
  await workbench.openExample("A first look (edited)");
  assert.equal(await workbench.getText(), USER_PROGRAM);

  const embeddedTab = await Workbench.open(workbench.page.context(), `${site.url}?embed${fragment}`);
  await embeddedTab.waitForText("explanation", "Give r1 to a");
  assert.ok(!(await embeddedTab.page.locator("header").isVisible()));
  assert.equal(await embeddedTab.page.getByText("Open in regscope").getAttribute("href"), site.url + fragment);
});

pageTest("Back from a link restores the text, and a change after the link survives a reload", async (workbench, site) => {
  const { page } = workbench;
  await workbench.paste(USER_PROGRAM);
  await page.goto(site.url + encodeLink("registers: 4\n\nc = a + b\nreturn c * a"));
  await workbench.waitForText("registers", "4 registers");
  await workbench.getButton("More registers").click();
  await page.reload();
  await workbench.waitForText("registers", "5 registers");
  await page.goBack();
  await workbench.waitForText("registers", "3 registers");
  assert.equal(await workbench.getText(), USER_PROGRAM);
  await page.goForward();
  await workbench.waitForText("registers", "5 registers");
});

pageTest("a link restores a run's arguments, position and breakpoints, and a failed check", async (workbench, site) => {
  await workbench.page.context().grantPermissions(["clipboard-write"]);
  await workbench.openFile(join(repositoryRoot, "www/examples/tour.ssa"));
  await workbench.page.locator(".cm-lineNumbers .cm-gutterElement", { hasText: /^8$/ }).click();
  await workbench.selectTab("Run");
  await workbench.page.locator(".arguments input").nth(1).fill("7");
  await workbench.page.locator(".damage").getByRole("button").first().click();
  await workbench.waitForText("verdict", "Check failed");
  for (const count of [1, 2]) {
    await workbench.getByTestId("next-step").click();
    await workbench.waitForText("step", `${count} instruction`);
  }
  await workbench.getByTestId("share").click();
  await workbench.waitForText("share", "Copied");

  const otherTab = await site.openPage({}, workbench.page.url());
  await otherTab.waitForText("step", "2 instructions run");
  await otherTab.waitForText("verdict", "Check failed");
  assert.equal(await otherTab.page.locator(".arguments input").nth(1).inputValue(), "7");
  await otherTab.selectTab("Columns");
  assert.deepEqual(await otherTab.page.locator(".cm-lineNumbers .has-breakpoint").allTextContents(), ["8"]);
  assert.deepEqual(otherTab.errors, []);
});

pageTest("an embed stores nothing, and its link follows what it shows", async (workbench, site) => {
  await workbench.paste(USER_PROGRAM);
  await workbench.page.goto("about:blank");
  const context = workbench.page.context();
  const expected = await context.storageState();
  const embeddedTab = await Workbench.open(context, `${site.url}?embed${encodeLink("\n\nc = a + b\nreturn c")}`);
  await embeddedTab.paste("return 2");
  const link = embeddedTab.page.locator('a[href*="#v2."]');
  const openedTab = await site.openPage({}, await link.getAttribute("href"));
  assert.equal(await openedTab.getText(), "return 2");
  await embeddedTab.page.reload();
  await embeddedTab.waitUntilIdle();
  assert.deepEqual(await context.storageState(), expected);
  assert.equal(await (await Workbench.open(context, site.url)).getText(), USER_PROGRAM);
});

pageTest("a corrupt, oversized or newer link shows an error and preserves the draft", async (workbench, site) => {
  await workbench.paste(USER_PROGRAM);
  for (const [fragment, message] of [
    [encodeLink("view: flow\n\nreturn 1").slice(0, -5), "damaged"],
    ["#v1.%%%", "damaged"],
    [encodeLink(`view: flow\n\n${" ".repeat(20 << 20)}`), "more text than a link may"],
    ["#v3.abc", "newer regscope"],
    [encodeLink("registers: 0\n\nreturn 1"), "from 1 to 32"],
  ]) {
    await workbench.page.goto(site.url + fragment);
    await workbench.page.getByRole("alert").filter({ hasText: message }).getByRole("button").click();
    assert.equal(await workbench.getText(), USER_PROGRAM);
  }
});

async function downloadExport(workbench, title) {
  await workbench.page.getByTitle("Export", { exact: true }).click();
  const [download] = await Promise.all([
    workbench.page.waitForEvent("download"),
    workbench.page.locator(".menu-panel").getByText(title, { exact: true }).click(),
  ]);
  return readFileSync(await download.path());
}

pageTest(
  "the page exports the SVG that `regscope draw` writes, PNG, a handout, the listing and JSON",
  async (workbench) => {
    await workbench.selectTab("Allocate");
    await workbench.getButton("Next spill").click();
    const [step] = await workbench.getStep();
    for (const [tab, view] of [
      ["Flow graph", "flow"],
      ["In/out table", "liveness"],
      ["Output", "output"],
      ["Columns", "columns"],
    ]) {
      await workbench.selectTab(tab);
      const options = ["draw", join(repositoryRoot, "www/examples/tour.ssa"), "--step", String(step), "--view", view];
      assert.equal(
        String(await downloadExport(workbench, "SVG")),
        execFileSync(executable, options, { encoding: "utf8" }),
      );
    }
    assert.equal((await downloadExport(workbench, "PNG")).subarray(1, 4).toString(), "PNG");
    assert.ok(String(await downloadExport(workbench, "Handout")).match(/<svg /g).length > 10);
    assert.match(String(await downloadExport(workbench, "Listing")), /\[ptr0\] = store r0/);
    const json = execFileSync(executable, ["alloc", join(repositoryRoot, "www/examples/tour.ssa"), "--format", "json"]);
    assert.deepEqual(JSON.parse(await downloadExport(workbench, "JSON")), JSON.parse(json));
  },
);

pageTest("markup in names is escaped in an SVG, and the page requests no other origin", async (workbench, site) => {
  const name = '%"</text><script>alert(1)</script>&\u0001"';
  await workbench.paste(`define i32 @f(i32 ${name}) {\n  ret i32 ${name}\n}`);
  const tags = await workbench.page.evaluate(
    (svg) => {
      const svgDocument = new DOMParser().parseFromString(svg, "image/svg+xml");
      return [...new Set([...svgDocument.querySelectorAll("*")].map((element) => element.localName))].sort();
    },
    String(await downloadExport(workbench, "SVG")),
  );
  assert.deepEqual(tags, ["path", "pattern", "rect", "svg", "text", "title"]);
  const fetchedUrls = await workbench.page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
  assert.deepEqual(
    fetchedUrls.filter((url) => !url.startsWith(site.url)),
    [],
  );
});
