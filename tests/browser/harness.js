// Serves dist/ under a sub-path, and drives it in Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const repositoryRoot = fileURLToPath(new URL("../..", import.meta.url));
/** The command-line executable that `./dev build` builds. */
export const executable =
  process.env.REGSCOPE_PROGRAM ??
  join(process.env.CARGO_TARGET_DIR ?? join(repositoryRoot, "target"), "release/regscope");
export const corpusDirectory = process.env.REGSCOPE_CORPUS;
export const corpusTestOptions = { skip: corpusDirectory ? false : "needs the corpus" };
export const TIMEOUT_MS = Number(process.env.BROWSER_TIMEOUT_MS ?? 60_000);

const URL_PREFIX = "/course/regscope/";
const MIME_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
};

/** Returns the server and the URL of its page. */
export async function serveDirectory(directory) {
  const server = createServer(async (request, response) => {
    const name = new URL(request.url, "http://localhost").pathname.slice(URL_PREFIX.length) || "index.html";
    const body = await readFile(join(directory, name)).catch(() => null);
    response.writeHead(body ? 200 : 404, { "content-type": MIME_TYPES[extname(name)] ?? "text/plain" }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { server, url: `http://127.0.0.1:${server.address().port}${URL_PREFIX}` };
}

/** Returns the value of the environment variable `variable`, or else the first of `names` on the PATH. */
export function findExecutable(variable, names) {
  const paths = process.env.PATH.split(delimiter).flatMap((directory) => names.map((name) => join(directory, name)));
  const path = process.env[variable] || paths.find(existsSync);
  assert.ok(path, `${names[0]} is not on the PATH; run ./dev test to install it, or set ${variable}`);
  return path;
}

export function getChromiumOptions() {
  return {
    executablePath: findExecutable("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  };
}

/** Starts a server for `directory` and a browser. `openPage` opens the page in a new profile. */
export async function startSite(directory = join(repositoryRoot, "dist")) {
  const { server, url } = await serveDirectory(directory);
  const browser = await chromium.launch(getChromiumOptions());
  return {
    url,
    browser,
    async openPage(options = {}, pageUrl = url) {
      const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
      context.setDefaultTimeout(TIMEOUT_MS);
      return Workbench.open(context, pageUrl);
    },
    async stop() {
      await browser.close();
      server.close();
    },
  };
}

/** Defines a test that receives the page with the example "A first look", and fails if the page logs or throws an error. */
export function pageTest(name, ...rest) {
  const body = rest.pop();
  test(name, rest[0] ?? {}, async () => {
    const site = await startSite();
    try {
      const workbench = await site.openPage();
      await workbench.openExample("A first look");
      await body(workbench, site);
      assert.deepEqual(workbench.errors, []);
    } finally {
      await site.stop();
    }
  });
}

/** Runs in the page: sends `requests` to a new worker, and returns each response in base64 with its duration. */
export async function sendWorkerRequests(requests) {
  globalThis.module ??= await WebAssembly.compileStreaming(fetch("page_bg.wasm"));
  const worker = new Worker("worker.js");
  const sendRequest = (request) =>
    new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.postMessage(request);
    });
  await sendRequest(globalThis.module);
  const responses = [];
  for (const request of requests) {
    const start = performance.now();
    const bytes = await sendRequest(request);
    responses.push({ ms: performance.now() - start, bytes: bytes.toBase64() });
  }
  worker.terminate();
  return responses;
}

/** The page object: the actions and queries available to a user. */
export class Workbench {
  errors = [];

  constructor(page) {
    this.page = page;
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  static async open(context, url) {
    const workbench = new Workbench(await context.newPage());
    await workbench.page.goto(url);
    await workbench.waitUntilIdle();
    return workbench;
  }

  getByTestId(id) {
    return this.page.getByTestId(id);
  }

  getButton(name) {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  /** Waits until the element with test id `id` matches `pattern`. On timeout, reports its actual text. */
  async waitForText(id, pattern) {
    try {
      await this.getByTestId(id).filter({ hasText: pattern }).waitFor();
    } catch {
      const actual = await this.getByTestId(id).allTextContents();
      assert.fail(`expected ${id} to match ${pattern}, got ${JSON.stringify(actual)}`);
    }
  }

  /** Waits until the page shows the analysis of the current text and settings. */
  async waitUntilIdle() {
    await this.page.locator('.page[aria-busy="false"]').waitFor();
  }

  /** Returns the current step number and the step count. */
  async getStep() {
    return (await this.getByTestId("step").innerText())
      .match(/^Step (\d+) of (\d+)$/)
      .slice(1)
      .map(Number);
  }

  async paste(text) {
    await this.page.locator(".cm-content").focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.locator(".cm-content").evaluate((content, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      content.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
    await this.page.keyboard.press("ControlOrMeta+Home");
    await this.page.keyboard.press("Escape");
    await this.waitUntilIdle();
  }

  /** `file` is a path, or `{ name, buffer }`. */
  async openFile(file) {
    const name = file.name ?? file.split(/[\\/]/).pop();
    await this.page.setInputFiles("input[type=file]", file.name ? { mimeType: "text/plain", ...file } : file);
    await this.page.locator(".document-name", { hasText: name }).waitFor({ state: "attached" });
    await this.waitUntilIdle();
  }

  /** Clicks the item `title` in the menu whose tooltip is `menu`. */
  async chooseMenuItem(menu, title) {
    await this.page.getByTitle(menu, { exact: true }).click();
    await this.page.locator(".menu-panel").getByText(title, { exact: true }).click();
    await this.page.keyboard.press("Escape");
    await this.waitUntilIdle();
  }

  async openExample(title) {
    await this.chooseMenuItem("Examples and drafts", title);
  }

  async selectTab(name) {
    await this.page.locator(".tabs").getByRole("button", { name, exact: true }).click();
  }

  /** Intercepts worker requests, so that `getAnalysisConfig` returns the most recent configuration. */
  async recordAnalysisConfig() {
    await this.page.evaluate(() => {
      const post = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (request) {
        globalThis.analysisConfig = request.Study?.subject ?? globalThis.analysisConfig;
        post.call(this, request);
      };
    });
  }

  getAnalysisConfig() {
    return this.page.evaluate(() => globalThis.analysisConfig);
  }

  /** Returns the rendered lines of the editor, which for a short text are all of them. */
  async getText() {
    return (await this.page.locator(".cm-line").allTextContents()).join("\n");
  }
}
