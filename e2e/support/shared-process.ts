// Runs before each test file that shares its process. Packages stay loaded, and our own modules begin anew.
import { afterAll, expect, vi } from "vitest";

vi.resetModules();
for (const slot of Object.getOwnPropertySymbols(globalThis)) {
  if (slot.description?.startsWith("sluice.")) delete globalThis[slot];
}

const before = { ...process.env };
afterAll(() => {
  const changed = Object.keys(process.env).filter((name) => process.env[name] !== before[name]);
  expect(changed, "This file needs a process of its own: see vitest.config.ts").toEqual([]);
});
