// Drives the page with Puppeteer, which supports an unmodified Firefox through WebDriver BiDi.
import assert from "node:assert/strict";

import puppeteer from "puppeteer-core";

import { TIMEOUT_MS, findExecutable, getChromiumOptions } from "./harness.js";

/** Turns off background networking. The test server's address is numeric, so nothing needs DNS. */
const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.region.update.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "toolkit.telemetry.enabled": false,
};
const COMMON_OPTIONS = { defaultViewport: { width: 1280, height: 720 }, timeout: 3 * TIMEOUT_MS };

export const BROWSER_LAUNCHERS = {
  Chromium() {
    const { executablePath, args } = getChromiumOptions();
    // As in Playwright's default. The sandbox is unavailable to root, and so in most containers.
    return puppeteer.launch({ ...COMMON_OPTIONS, executablePath, args: [...args, "--no-sandbox"] });
  },
  Firefox() {
    const executablePath = findExecutable("FIREFOX", ["firefox-esr", "firefox"]);
    return puppeteer.launch({ ...COMMON_OPTIONS, browser: "firefox", executablePath, extraPrefsFirefox: FIREFOX_PREFERENCES });
  },
};

export const getTestIdSelector = (id) => `[data-testid="${id}"]`;

/** The actions and queries of the main flows, in any browser. */
export class CrossBrowserPage {
  errors = [];

  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  /** Opens `url` in a new profile of `browser`, which saves downloads in `downloadPath`. */
  static async open(browser, url, downloadPath) {
    const context = await browser.createBrowserContext({ downloadBehavior: { policy: "allow", downloadPath } });
    const crossBrowserPage = new CrossBrowserPage(await context.newPage());
    await crossBrowserPage.page.goto(url);
    await crossBrowserPage.waitUntilIdle();
    return crossBrowserPage;
  }

  async close() {
    await this.page.browserContext().close();
    assert.deepEqual(this.errors, []);
  }

  async waitUntilIdle() {
    await this.page.waitForSelector('.page[aria-busy="false"]');
  }

  /** Returns the first element whose text matches `pattern`. On timeout, reports the actual texts. */
  async waitForText(selector, pattern) {
    const findElement = (selector, source, flags) =>
      [...document.querySelectorAll(selector)].find((element) => new RegExp(source, flags).test(element.textContent));
    try {
      return await this.page.waitForFunction(findElement, { polling: 20 }, selector, pattern.source, pattern.flags);
    } catch {
      assert.fail(`expected ${selector} to match ${pattern}, got ${JSON.stringify(await this.getText(selector))}`);
    }
  }

  /** Returns the texts of the matching elements, one on each line. */
  getText(selector) {
    return this.page.$$eval(selector, (elements) => elements.map((element) => element.textContent).join("\n"));
  }

  async click(selector, pattern = /(?:)/) {
    await (await this.waitForText(selector, pattern)).click();
  }

  async chooseMenuItem(menu, pattern) {
    await this.click(`button[title="${menu}"]`);
    await this.click(".menu-panel button", pattern);
    await this.page.keyboard.press("Escape");
    await this.waitUntilIdle();
  }

  /** Types `text` in place of the content of a field. */
  async replaceText(selector, text) {
    const modifier = process.platform === "darwin" ? "Meta" : "Control";
    await (await this.page.waitForSelector(selector)).focus();
    await this.page.keyboard.down(modifier);
    await this.page.keyboard.press("a");
    await this.page.keyboard.up(modifier);
    await this.page.keyboard.type(text);
  }

  async typeProgram(text) {
    await this.replaceText(".cm-content", text);
    await this.page.keyboard.press("Escape");
    await this.waitUntilIdle();
  }
}
