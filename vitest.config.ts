import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";
import { SHORT_LIVED } from "./e2e/support/node-flags.js";

const ROOT = import.meta.dirname;
/** Vitest starts the largest files first, and would take these for quick ones. */
const LONG = [
  "fresh-clone",
  "demo",
  "admission/gateways",
  "gateway/openai",
  "gateway/native",
  "objects/routes",
].map((name) => `e2e/${name}.test.ts`);
/** What a test would leave behind in its process: settings, connections to the stores, or replaced globals. */
const LEAVES_TRACES = /process\.env|useStoresInProcess|startSite|\bvi\./;

const testsIn = (folder: string): string[] =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".test.ts"))
    .map((file) => `${folder}/${file}`);

/** A new process costs about a second of CPU, so files that leave no traces take turns in the same ones. */
function projectsOf(kind: string, files: string[], globalSetup?: string): TestProjectInlineConfiguration[] {
  const alone = files.filter((file) => LEAVES_TRACES.test(readFileSync(join(ROOT, file), "utf8")));
  const shared = files.filter((file) => !alone.includes(file));
  const setupFiles = "e2e/support/shared-process.ts";
  return [
    { extends: true, test: { name: `${kind}-alone`, include: alone, globalSetup } },
    {
      extends: true,
      test: { name: `${kind}-shared`, include: shared, globalSetup, isolate: false, setupFiles },
    },
  ];
}

const globalSetup = "e2e/support/global-setup.ts";

export default defineConfig({
  resolve: { alias: { "@": ROOT } },
  plugins: [
    {
      name: "lua-as-text",
      transform: (source, id) => (id.endsWith(".lua") ? `export default ${JSON.stringify(source)};` : null),
    },
  ],
  test: {
    maxWorkers: 3,
    execArgv: SHORT_LIVED,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Most polls ask the API, and a second is too short for a busy machine.
    expect: { poll: { timeout: 30_000, interval: 100 } },
    // They start in the order of their names. With the longest first and the shortest last, no core waits at the end.
    projects: [
      { extends: true, test: { name: "long", include: LONG, globalSetup } },
      ...projectsOf(
        "system",
        testsIn("e2e").filter((file) => !LONG.includes(file)),
        globalSetup,
      ),
      ...projectsOf("unit", ["lib", "components"].flatMap(testsIn)),
    ],
  },
});
