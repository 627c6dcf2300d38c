import { expect, test } from "vitest";
import { assignColours } from "./group-colours";

test("values keep their colours when ranks change, and a newcomer takes one that is free", () => {
  const first = assignColours(["a", "b", "c"], new Map());
  const second = assignColours(["c", "new", "a"], first);
  expect(Object.fromEntries(first)).toEqual({ a: "blue", b: "teal", c: "violet" });
  expect(Object.fromEntries(second)).toEqual({ a: "blue", new: "teal", c: "violet" });
});
