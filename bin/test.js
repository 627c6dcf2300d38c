import { exec } from "node:child_process";
import { promisify } from "node:util";
import { prepareCheckout } from "./checkout.js";
import { main, ROOT, runTool } from "./commands.js";

/** Each keeps one core busy, so they run side by side. */
const STATIC_CHECKS = ["prettier --check .", "eslint --max-warnings 0", "tsc"];

/** @returns {Promise<void>} */
async function checkStatically() {
  const results = await Promise.allSettled(
    STATIC_CHECKS.map((check) =>
      promisify(exec)(`node_modules/.bin/${check}`, { cwd: ROOT, maxBuffer: 2 ** 26 }),
    ),
  );
  const failures = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  if (failures.length > 0)
    throw new Error(failures.map(({ message, stdout }) => message + stdout).join("\n"));
}

await main(async () => {
  await prepareCheckout({ dashboard: true });
  const { ensureChromium } = await import("./chromium.js");
  Object.assign(process.env, { NODE_ENV: "test" });
  console.log("\nChecking the format, linting and checking types...");
  const checked = checkStatically();
  // Meanwhile, since installing it mostly waits for the network.
  ensureChromium();
  await checked;
  console.log("\nRunning the unit and system tests...");
  runTool("vitest", ["run"]);
  console.log("\nRunning the browser tests...");
  runTool("playwright", ["test"]);
});
