import assert from "node:assert/strict";
import { join } from "node:path";

import { corpusDirectory, corpusTestOptions, pageTest } from "./harness.js";

const PHASES = ["Liveness", "Intervals", "Allocate", "Slots", "Resolve", "GC maps", "Result"];
const PROGRAM = [
  "function w $f(p %o, w %a) {",
  "@start",
  "%b =w mul %a, %a",
  "safepoint",
  "%c =w add %b, 1",
  "%d =w add %c, %a",
  "%e =w add %d, %c",
  "%e =w add %e, %b",
  "storew %e, %o",
  "ret %a",
  "}",
].join("\n");

const getCurrentPhase = (workbench) => workbench.page.locator('[aria-label=Phases] [aria-current="true"]').innerText();
const captureChart = (workbench) => workbench.page.locator(".columns canvas[role=img]").evaluate((canvas) => canvas.toDataURL());

async function takeSnapshot(workbench) {
  const ids = ["explanation", "set-unhandled", "set-active", "set-inactive", "set-handled"];
  // Rows of inserted code move the lines in the next frame, and the chart follows in the one after.
  await workbench.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  return [
    ...(await Promise.all(ids.map((id) => workbench.getByTestId(id).allInnerTexts().then(String)))),
    await captureChart(workbench),
  ];
}

pageTest("a typed program is stepped through every phase, and back again", async (workbench) => {
  const { page } = workbench;
  await page.locator(".cm-content").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type(PROGRAM);
  await page.keyboard.press("Escape");
  await workbench.waitUntilIdle();
  await workbench.waitForText("verdict", "Checked");
  await page.evaluate(() => document.fonts.ready);

  await workbench.getByTestId("first-step").click();
  const [, count] = await workbench.getStep();
  const [snapshots, phases] = [[], new Set()];
  for (let step = 1; step <= count; step++) {
    assert.deepEqual(await workbench.getStep(), [step, count]);
    snapshots.push(await takeSnapshot(workbench));
    phases.add(await getCurrentPhase(workbench));
    if (step < count) await page.keyboard.press("ArrowRight");
  }
  assert.deepEqual([...phases], PHASES);
  assert.ok(snapshots.some(([explanation]) => /^Evict %\w to make room for %\w/.test(explanation)));
  assert.ok(snapshots.some(([, , active]) => /%a r\d/.test(active)));
  assert.ok(new Set(snapshots.map((snapshot) => snapshot.at(-1))).size > count * 0.8, "most steps change the chart");

  for (const expectedSnapshot of snapshots.reverse()) {
    assert.deepEqual(await takeSnapshot(workbench), expectedSnapshot);
    await workbench.getByTestId("previous-step").click();
  }
  assert.deepEqual(await workbench.getStep(), [1, count]);
  const measureNames = await page.evaluate(() => performance.getEntriesByType("measure").map((entry) => entry.name));
  assert.deepEqual(new Set(measureNames), new Set(["edit-to-paint", "step-to-paint"]));
});

pageTest("a syntax error keeps the last chart, and fixing it restores the step", async (workbench) => {
  const { page } = workbench;
  await workbench.selectTab("Allocate");
  await workbench.getButton("Next spill").click();
  const [step, initialSnapshot] = [await workbench.getStep(), await takeSnapshot(workbench)];

  await page.locator(".cm-line", { hasText: "%y =w add %x, %k" }).click({ position: { x: 300, y: 10 } });
  await page.keyboard.type("q");
  await workbench.waitForText("verdict", "1 error");
  await workbench.waitForText("problems", /Line 8, column 19.*%kq is never assigned.*Did you mean %k\?/);
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "%kq");
  assert.equal(await captureChart(workbench), initialSnapshot.at(-1));
  assert.equal(await page.locator(".is-outdated").count(), 1);

  await page.keyboard.press("Backspace");
  await workbench.waitForText("verdict", "Checked");
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
  assert.deepEqual([await workbench.getStep(), await takeSnapshot(workbench)], [step, initialSnapshot]);
});

pageTest("error ranges are correct with CRLF, byte-order marks and non-ASCII comments", async (workbench) => {
  const plainText = "# π ≈ 3, 𝔘nicode\nfunction w $f(w %a) {\n@start\n\t%b =w add %a, %oops # 😀\n\tret %b\n}";
  for (const [name, buffer] of [
    ["clean.ssa", Buffer.from(`${plainText}\n`)],
    ["windows.ssa", Buffer.from(`\ufeff${plainText.replaceAll("\n", "\r\n")}`)],
    ["notepad.ssa", Buffer.from(`\ufeff${plainText.replaceAll("\n", "\r\n")}`, "utf16le")],
  ]) {
    await workbench.openFile({ name, buffer });
    await workbench.waitForText("problems", "Line 4, column 16");
    assert.equal(await workbench.page.locator(".cm-lintRange-error").innerText(), "%oops");
  }
});

pageTest("playback advances automatically, and the slider and keys seek", async (workbench) => {
  const [, count] = await workbench.getStep();
  await workbench.getButton("Play").click();
  await workbench.waitForText("step", /^Step 2 of/);
  await workbench.getButton("Pause").click();
  await workbench.page.getByRole("slider").fill("29");
  assert.deepEqual(await workbench.getStep(), [30, count]);
  await workbench.page.keyboard.press("End");
  assert.deepEqual(await workbench.getStep(), [count, count]);
});

pageTest("hovering over a name highlights it in the editor, the panel and the chart", async (workbench) => {
  const { page } = workbench;
  const initialChart = await captureChart(workbench);
  await page.locator(".frame .name", { hasText: "%b" }).hover();
  assert.deepEqual(await page.locator(".cm-content .is-focused").allInnerTexts(), ["%b", "%b", "%b"]);
  assert.match(await page.locator(".legend").innerText(), /%b, class p, is live from line 3 to line 18/);
  assert.notEqual(await captureChart(workbench), initialChart);

  const opcode = await page.locator(".cm-line .token-keyword", { hasText: "loadw" }).boundingBox();
  const characterWidth = opcode.width / "loadw".length;
  await page.mouse.move(opcode.x + opcode.width + 2 * characterWidth, opcode.y + opcode.height / 2);
  await page.locator(".frame .is-focused", { hasText: "%a" }).waitFor();
  assert.deepEqual(await page.locator(".frame .is-focused").allInnerTexts(), ["%a"]);

  await workbench.getByTestId("dump").locator(".addresses").first().hover();
  assert.match(await page.locator(".byte-meaning").innerText(), /Return address 12: .* line 3/);
});

pageTest("the register count, the algorithm and each switch change the result", async (workbench) => {
  const getStats = async () => (await workbench.waitUntilIdle(), workbench.getByTestId("stats").innerText());
  assert.match(await getStats(), /24-byte frame/);
  await workbench.chooseMenuItem("Algorithm", "share-slots");
  assert.match(await getStats(), /32-byte frame/);
  const unsharedStats = await getStats();
  await workbench.chooseMenuItem("Algorithm", "Factor");
  assert.notEqual(await getStats(), unsharedStats);
  await workbench.waitForText("verdict", "Checked");

  await workbench.chooseMenuItem("Algorithm", "Linear scan");
  await workbench.getButton("Fewer registers").click();
  await workbench.getButton("Fewer registers").click();
  await workbench.waitForText("problems", /Line 8.*needs 2/);
});

pageTest("the output marks inserted instructions, and the flow graph is drawn", async (workbench) => {
  await workbench.selectTab("Output");
  const insertedRows = workbench.page.locator(".is-inserted .code");
  await insertedRows.first().waitFor();
  const [, stores, reloads] = (await workbench.getByTestId("stats").innerText()).match(/(\d+) stores · (\d+) reloads/);
  assert.equal(await insertedRows.count(), Number(stores) + Number(reloads));
  assert.match(await insertedRows.first().innerText(), /\[ptr0\] = store r0/);

  await workbench.selectTab("Flow graph");
  const paintedPixelCount = await workbench.page.locator(".beside canvas[role=img]").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, index) => index % 4 === 3 && alpha).length;
  });
  assert.ok(paintedPixelCount > 20_000);
});

pageTest("the function picker searches and sorts, and the cursor also selects a function", async (workbench) => {
  const { page } = workbench;
  const buildSmallFunction = (name) => `function w $${name}(w %a) {\n@start\nret %a\n}\n`;
  await workbench.paste(
    buildSmallFunction("first") + PROGRAM.replace("$f", () => "$spills") + "\n" + buildSmallFunction("last"),
  );
  const picker = page.getByTitle("Function", { exact: true });
  assert.equal(await picker.innerText(), "$first");

  await picker.click();
  const names = page.locator(".rows .function code");
  await page.locator("progress").waitFor({ state: "detached" });
  await workbench.getButton("Spills").click();
  await names.first().waitFor();
  assert.deepEqual(await names.allInnerTexts(), ["$spills", "$first", "$last"]);
  await page.getByRole("searchbox").fill("LAS");
  await page.keyboard.press("Enter");
  await workbench.waitUntilIdle();
  assert.equal(await picker.innerText(), "$last");

  await page.locator(".cm-line", { hasText: "safepoint" }).click();
  await workbench.waitForText("stats", /[1-9] stores/);
  assert.equal(await picker.innerText(), "$spills");
});

pageTest("a worker panic shows an error and keeps the text, and the next edit recovers", async (workbench) => {
  const { page } = workbench;
  const text = await workbench.getText();
  const sendInvalidRequest = () => self.dispatchEvent(new MessageEvent("message", { data: "not a request" }));
  await page
    .workers()[0]
    .evaluate(sendInvalidRequest)
    .catch(() => {});
  await workbench.waitForText("problems", /regscope has a bug.*panicked/s);
  await workbench.waitForText("verdict", "Failed");
  assert.equal(await workbench.getText(), text);

  await page.locator(".cm-line").last().click();
  await page.keyboard.type("# again");
  await workbench.waitForText("verdict", "Checked");
  assert.equal(await workbench.getByTestId("problems").innerText(), "");
  workbench.errors = workbench.errors.filter((error) => !/unreachable/.test(error));
});

async function assertStepsWithBoundedDom(workbench, file) {
  await workbench.openFile(file);
  await workbench.waitForText("verdict", "Checked");
  await workbench.selectTab("Allocate");
  const [step, count] = await workbench.getStep();
  await workbench.getByTestId("next-step").click();
  assert.deepEqual(await workbench.getStep(), [step + 1, count]);
  await workbench.page.getByRole("slider").fill(String(step + 2000));
  const line = (await workbench.page.locator(".step h2").innerText()).match(/line (\d+)/)[1];
  await workbench.page.locator(".cm-gutterElement", { hasText: new RegExp(`^${line}$`) }).waitFor();
  await workbench.selectTab("Output");
  await workbench.page.locator(".code-row.is-current").first().waitFor();
  assert.ok((await workbench.page.locator("*").count()) < 2500, "only visible rows are in the DOM");
}

pageTest("a function of 50,000 instructions opens and steps", async (workbench) => {
  const body = Array.from({ length: 50_000 }, (_, n) => `%v${n + 5} =w add %v${n + 4}, %v${n}\n`).join("");
  const text = `function w $long(w %v0, w %v1, w %v2, w %v3, w %v4) {\n@start\n${body}ret %v50004\n}\n`;
  await assertStepsWithBoundedDom(workbench, { name: "long.ssa", buffer: Buffer.from(text) });
});

pageTest("_bfmandel.ssa opens and steps", corpusTestOptions, async (workbench) => {
  await assertStepsWithBoundedDom(workbench, join(corpusDirectory, "qbe/_bfmandel.ssa"));
});

pageTest("steps through and explains belady", async (workbench) => {
  await workbench.paste("a = 1\nb = 2\nc = 3\nd = 4\ne = d + b\nf = e + c\ng = f + a\nreturn g\n");
  await workbench.chooseMenuItem("Algorithm", "Belady");
  await workbench.selectTab("Allocate");
  await workbench.waitForText("explanation", "Give r0 to a");
  await workbench.getButton("Next spill").click();
  await workbench.waitForText("explanation", "a has the furthest next use, at line 7");
  await workbench.waitForText("verdict", "Checked");
});
