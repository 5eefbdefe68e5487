// Times the built page in Chromium, and prints the tables of docs/performance.md.
// usage: node benches/page.js LLVM_CORPUS_DIRECTORY
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { Workbench, sendWorkerRequests, repositoryRoot, startSite } from "../tests/browser/harness.js";
import {
  EXTENSIONS,
  formatMilliseconds,
  generateDump,
  generateLoop,
  generateProgram,
  generateStraightLine,
  printRow,
  printTable,
} from "./inputs.js";

const SQLITE = join(process.argv[2], "sqlite3.ll");
const LARGEST_FUNCTION_NAME = "@sqlite3VdbeExec";
const REPEAT_COUNT = 60;

const computeMedian = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The main thread's CPU time per repetition of `action`, including the frame that renders it. */
async function measureCpuTime(page, action) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const getTaskDuration = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find((entry) => entry.name === "TaskDuration").value;
  const before = await getTaskDuration();
  await page.evaluate(
    async ([action, repeatCount]) => {
      const [slider, scroller] = [".scrubber input", ".columns .canvas-scroller"].map((selector) =>
        document.querySelector(selector),
      );
      for (let n = 0; n < repeatCount; n++) {
        if (action === "step")
          document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
        if (action === "scroll") scroller.scrollTop += n % 20 < 10 ? 60 : -60;
        if (action === "scrub") {
          slider.value = Math.floor((slider.max * ((n * 37) % repeatCount)) / repeatCount);
          slider.dispatchEvent(new InputEvent("input", { bubbles: true }));
        }
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      }
    },
    [action, REPEAT_COUNT],
  );
  return (((await getTaskDuration()) - before) * 1000) / REPEAT_COUNT;
}

async function measureNavigation(site, instructionCount) {
  const workbench = await site.openPage();
  await workbench.openFile(generateProgram(instructionCount));
  const times = {};
  for (const action of ["scrub", "step", "scroll", "scrub"]) {
    await workbench.selectTab("Allocate");
    times[action] = await measureCpuTime(workbench.page, action);
  }
  await workbench.page.close();
  return times;
}

/** The median `edit-to-paint` for typing at the end of the line that contains `text`. */
async function measureKeystroke(workbench, text) {
  const { page } = workbench;
  await page
    .locator(".cm-line", { hasText: text })
    .first()
    .click({ position: { x: 30, y: 10 } });
  await page.keyboard.press("End");
  for (let n = 1; n <= 15; n++) {
    await page.keyboard.press(n % 2 ? "Space" : "Backspace");
    await page.waitForFunction((n) => performance.getEntriesByName("edit-to-paint").length >= n, n, { polling: 50 });
  }
  return computeMedian(
    await page.evaluate(() => performance.getEntriesByName("edit-to-paint").map((entry) => entry.duration)),
  );
}

async function measureElapsed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The minimum time that allocating and checking the function takes, in wasm and natively. */
async function measureWasmAndNative(site, config) {
  const workbench = await site.openPage();
  const analysisRequest = { Study: { text: readFileSync(SQLITE, "utf8"), subject: config } };
  const requests = [analysisRequest, ...Array(60).fill({ Measure: config.settings })];
  const wasm = (await workbench.page.evaluate(sendWorkerRequests, requests)).map((response) => response.ms);
  await workbench.page.close();
  const input = requests.map((request) => `${JSON.stringify(request)}\n`).join("");
  const command = ["run", "--quiet", "--release", "--example", "native-worker"];
  const lines = execFileSync("cargo", command, { cwd: repositoryRoot, input, encoding: "utf8" }).trim().split("\n");
  return [wasm, lines.map((line) => Number(line.split(" ")[2]))].map((times) => Math.min(...times.slice(1)));
}

/** The gzipped kilobytes that a first visit fetches. */
async function measureFirstLoad(site) {
  const context = await site.browser.newContext();
  const urls = new Set();
  context.on("request", (request) => urls.add(request.url()));
  const { page } = await Workbench.open(context, site.url);
  await page.evaluate(() => document.fonts.ready);
  await page.waitForTimeout(500);
  const getGzippedSize = (url) =>
    gzipSync(readFileSync(join(repositoryRoot, "dist", url.split("/").pop() || "index.html")), { level: 9 }).length;
  await context.close();
  return Math.round([...urls].map(getGzippedSize).reduce((a, b) => a + b, 0) / 1000);
}

/** Measures the time to first paint, and the time per step, of each algorithm, view and notation. */
async function measureFeatures(site, instructionCount) {
  const workbench = await site.openPage();
  const { page } = workbench;
  const results = new Map();
  const waitForPaint = () =>
    page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  const measureFeature = async (title, action, phase = "Allocate") => {
    const openTime = await measureElapsed(() => action().then(waitForPaint));
    // A graph or interval exercise has no phases.
    const hasPhases = phase && !/intervals|graph`/.test(title);
    await (hasPhases ? workbench.selectTab(phase) : page.locator("body").press("Home"));
    results.set(title, [openTime, await measureCpuTime(page, "step")].map(formatMilliseconds));
  };
  for (const extension of EXTENSIONS) {
    await measureFeature(`Opening \`.${extension}\``, () =>
      workbench.openFile(generateStraightLine(extension, instructionCount)),
    );
  }
  await workbench.openFile(generateProgram(instructionCount));
  for (const title of [
    "Factor",
    "Poletto",
    "Stack",
    "Chaitin–Briggs",
    "Chordal",
    "DSatur",
    "Linear scan",
    "Iterated coalescing",
  ]) {
    await measureFeature(title, () => workbench.chooseMenuItem("Algorithm", title));
  }
  for (const view of ["Interference", "Flow graph", "In/out table", "Output", "Columns"]) {
    await measureFeature(view, () => workbench.getButton(view).click(), view === "In/out table" ? "Liveness" : "Allocate");
  }
  await workbench.chooseMenuItem("Algorithm", "Linear scan");
  for (const tab of ["Why?", "Find", "This step"]) await measureFeature(tab, () => workbench.getButton(tab).click());
  await measureFeature("Compare", () =>
    workbench
      .getButton("Compare")
      .click()
      .then(() => workbench.waitUntilIdle()),
  );
  await workbench.getButton("Compare").click();
  await workbench.openFile(generateLoop(instructionCount));
  await measureFeature("Run", () => workbench.selectTab("Run").then(() => page.locator(".shows-run").waitFor()), null);
  const waitForDump = () => page.locator(".dump-pickers").waitFor();
  await measureFeature(
    "A dump",
    () =>
      page
        .setInputFiles("input[type=file]", { mimeType: "text/plain", ...generateDump(instructionCount) })
        .then(waitForDump),
    null,
  );
  await page.close();
  return results;
}

const site = await startSite();
try {
  printTable("The page:", "Measure", "Figure");
  const [small, large] = [await measureNavigation(site, 50), await measureNavigation(site, 50_000)];
  for (const action of ["step", "scrub", "scroll"]) {
    const ratio = (large[action] / small[action]).toFixed(2);
    printRow(
      `A ${action} at 50 and at 50,000 instructions`,
      `${formatMilliseconds(small[action])}, ${formatMilliseconds(large[action])}: ${ratio}×`,
    );
  }

  let workbench = await site.openPage();
  await workbench.openFile(generateProgram(200));
  printRow("Keystroke to picture, 200 instructions", formatMilliseconds(await measureKeystroke(workbench, "%v8 =")));
  await workbench.page.close();

  workbench = await site.openPage();
  const { page } = workbench;
  await workbench.recordAnalysisConfig();
  await workbench.chooseMenuItem("Machine", "x86-64");
  const [openTime, summaryTime] = [
    await measureElapsed(() => workbench.openFile(SQLITE)),
    await measureElapsed(() => page.locator("progress").waitFor({ state: "detached" })),
  ];
  printRow(
    "Opening SQLite: to the picker, and to its last figure",
    `${formatMilliseconds(openTime)}, ${formatMilliseconds(openTime + summaryTime)}`,
  );
  await page.getByTitle("Function", { exact: true }).click();
  await page.getByRole("searchbox").fill(LARGEST_FUNCTION_NAME.slice(1));
  await page.keyboard.press("Enter");
  await workbench.waitUntilIdle();
  const config = await workbench.getAnalysisConfig();
  printRow(
    `Keystroke to picture, ${LARGEST_FUNCTION_NAME.slice(1)} within SQLite`,
    formatMilliseconds(await measureKeystroke(workbench, "%3 = alloca")),
  );
  await page.close();
  const [wasm, native] = await measureWasmAndNative(site, config);
  printRow(
    "Allocating and checking it, in wasm and natively",
    `${formatMilliseconds(wasm)}, ${formatMilliseconds(native)}: ${(wasm / native).toFixed(2)}×`,
  );

  printRow("First load, gzipped", `${await measureFirstLoad(site)} KB`);

  printTable(
    "Everything else in the page:",
    "What",
    "To the picture, at 50 instructions",
    "At 50,000",
    "A step, at 50",
    "At 50,000",
  );
  const [smallResults, largeResults] = [await measureFeatures(site, 50), await measureFeatures(site, 50_000)];
  for (const [title, [openTime, step]] of smallResults)
    printRow(title, openTime, largeResults.get(title)[0], step, largeResults.get(title)[1]);
} finally {
  await site.stop();
}
