import { defineConfig } from "vitest/config";
import { SHORT_LIVED } from "./e2e/support/node-flags.js";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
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
    projects: [
      { extends: true, test: { name: "unit", include: ["{lib,components}/**/*.test.ts"] } },
      {
        extends: true,
        test: { name: "system", include: ["e2e/**/*.test.ts"], globalSetup: "e2e/support/global-setup.ts" },
      },
    ],
  },
});
