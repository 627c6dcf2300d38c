import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";

const fromBuilder = createRequire(import.meta.resolve("@axe-core/playwright"));
const AXE = readFileSync(fromBuilder.resolve("axe-core/axe.min.js"), "utf8");

/** What axe finds on the page, or in the part that `selector` names. */
export async function violationsOf(page: Page, selector?: string) {
  await page.waitForFunction(() =>
    document.getAnimations().every(({ playState }) => playState !== "running"),
  );
  // The builder would send its unminified copy twice for each check, which takes as long as the check.
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(AXE);
  const builder = new AxeBuilder({ page, axeSource: ";" })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] });
  return (await (selector ? builder.include(selector) : builder).analyze()).violations;
}

export async function seriousViolationsOf(page: Page) {
  return (await violationsOf(page)).filter(({ impact }) => impact === "serious" || impact === "critical");
}
