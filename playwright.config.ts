import { defineConfig } from "@playwright/test";
import { findChromium } from "./bin/chromium.js";

const ON_THE_DEMO = "{bills,cases,explain}.spec.ts";

export default defineConfig({
  testDir: "e2e/browser",
  testMatch: "*.spec.ts",
  globalSetup: "./e2e/support/global-setup.ts",
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  projects: [
    // Each worker that ran one of these would seed a demo of its own.
    { name: "demo", testMatch: ON_THE_DEMO, workers: 1 },
    { name: "stack", testIgnore: ON_THE_DEMO },
  ],
  timeout: 120_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    // Recording a trace of every test would take as much CPU as the tests. Ask for one with `--trace on`.
    screenshot: "only-on-failure",
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { executablePath: findChromium(), args: ["--disable-quic", "--disable-gpu"] },
  },
});
