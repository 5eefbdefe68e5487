import { pageTest } from "./harness.js";

pageTest("selects x86-64 and reduces its register count", async (workbench) => {
  await workbench.openExample("Calls");
  await workbench.chooseMenuItem("Machine", "x86-64");
  await workbench.waitForText("registers", "14 registers");
  await workbench.waitForText("stats", /\d saves?/);
  await workbench.getButton("Fewer registers").click();
  await workbench.waitForText("registers", "13 registers");
  await workbench.waitForText("verdict", "Checked");
});

pageTest("pasted x86 assembly selects the x86-64 target", async (workbench) => {
  await workbench.paste("movq $7, a\ncallq f\naddq a, %rax\nretq\n");
  await workbench.waitForText("registers", "14 registers");
  await workbench.waitForText("stats", "1 save");
  await workbench.waitForText("verdict", "Checked");
});
