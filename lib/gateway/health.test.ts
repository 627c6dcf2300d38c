import { expect, test } from "vitest";
import { Health } from "./health";

test("a provider is reported for a 403 only until it answers for some model", () => {
  const health = new Health();
  health.forbade("openai", "large", "acme");
  expect(health.report()).toMatchObject([{ provider: "openai", ailment: "credential_refused" }]);
  health.answered("openai", "small");
  health.forbade("openai", "large", "acme");
  expect(health.report()).toEqual([]);
  health.forbade("openai", "small", "acme");
  expect(health.report()).toHaveLength(1);
});
