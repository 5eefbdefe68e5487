import assert from "node:assert/strict";

import { pageTest } from "./harness.js";

async function getRankingRows(workbench) {
  await workbench.getByTestId("ranking").filter({ hasNotText: "…" }).waitFor();
  const rows = await workbench.getByTestId("ranking").locator("tr").allInnerTexts();
  return rows.slice(1).map((row) => row.replace(/^\s*A\s*B\s*/, "").split("\t"));
}

pageTest("Compare ranks every algorithm and jumps to the first divergence", async (workbench) => {
  const [, stores, reloads] = (await workbench.getByTestId("stats").innerText()).match(/(\d+) stores · (\d+) reloads/);
  await workbench.getButton("Compare").click();
  await workbench.waitUntilIdle();
  const rows = await getRankingRows(workbench);
  assert.equal(rows.length, 9);
  assert.deepEqual(rows.find(([name]) => name === "linear-scan").slice(1, 3), [stores, reloads]);
  const costs = rows.map((row) => Number(row[4]));
  assert.deepEqual(
    costs,
    costs.toSorted((a, b) => a - b),
  );

  await workbench.getButton("Make A like B").click();
  await workbench.page.getByText("They decide alike.").waitFor();
  await workbench.chooseMenuItem("Algorithm", "share-slots");
  await workbench.getButton("First difference").click();
  const [baselineTitle, variantTitle] = await workbench.page.locator(".side h3").allInnerTexts();
  assert.match(baselineTitle, /%t.*sc0|sc0.*%t/);
  assert.match(variantTitle, /^Add sc1 for %t/);

  await workbench.getButton("Swap").click();
  await workbench.waitForText("stats", "24-byte frame");
  await workbench.getButton("Compare").click();
  await workbench.getByTestId("set-active").waitFor();
});
