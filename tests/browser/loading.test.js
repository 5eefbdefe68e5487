// The loading screen, and that the page needs no network once it has started.
import assert from "node:assert/strict";

import { Workbench, pageTest } from "./harness.js";

/** Opens the page in a new profile, with `handleRequest` answering for the wasm module. */
async function openPage(site, handleRequest, url = site.url) {
  const context = await site.browser.newContext();
  await context.route(/\.wasm$/, handleRequest);
  const workbench = new Workbench(await context.newPage());
  await workbench.page.goto(url, { waitUntil: "commit" });
  return workbench;
}

pageTest("shows a progress bar until the module has loaded", async (_, site) => {
  const download = Promise.withResolvers();
  const workbench = await openPage(site, (route) => download.promise.then(() => route.continue()));
  await workbench.page.getByRole("progressbar", { name: "Loading regscope" }).waitFor();
  download.resolve();
  await workbench.waitForText("verdict", "Checked");
  assert.equal(await workbench.page.locator("#loading").count(), 0);
});

const FAILURES = {
  "a dropped connection": (route) => route.abort(),
  "an HTTP error": (route) => route.fulfill({ status: 503 }),
  "a truncated module": async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.body()).subarray(0, 100_000) });
  },
};

for (const [name, failRequest] of Object.entries(FAILURES)) {
  pageTest(`offers Retry after ${name}`, async (_, site) => {
    let isFailing = true;
    const workbench = await openPage(site, (route) => (isFailing ? failRequest(route) : route.continue()));
    await workbench.page.getByRole("alert").filter({ hasText: "regscope did not load" }).waitFor();
    isFailing = false;
    await workbench.getButton("Retry").click();
    await workbench.waitForText("verdict", "Checked");
  });
}

pageTest("works offline after loading", async (workbench) => {
  await workbench.page.context().setOffline(true);
  await workbench.openExample("LLVM IR");
  await workbench.chooseMenuItem("Algorithm", "DSatur");
  await workbench.waitForText("verdict", "Checked");
});
