import { expect, test } from "vitest";
import { changedFields } from "./differences";

test("lists only what was changed, added or cleared, by its path", () => {
  const before = { id: "a", limits: { rpm: 5, rpd: 9 }, regions: ["eu"], routes: [{ weight: 1 }], off: true };
  const after = { id: "a", limits: { rpm: 0 }, regions: ["eu", "us"], routes: [{ weight: 2 }], off: false };
  expect(changedFields({ before, after })).toEqual([
    { field: "limits.rpm", before: "5", after: "0" },
    { field: "regions", before: "eu", after: "eu, us" },
    { field: "routes.0.weight", before: "1", after: "2" },
    { field: "off", before: "true", after: "false" },
    { field: "limits.rpd", before: "9" },
  ]);
});

test("shows a new row without its empty fields", () => {
  const after = { id: "a", name: null, limits: {}, models: [] };
  expect(changedFields({ before: null, after })).toEqual([{ field: "id", after: "a" }]);
});
