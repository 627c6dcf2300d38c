import { expect, test } from "vitest";
import { specOf } from "@/lib/protocols/protocols";
import { failureOf } from "./failure";

const upstream = { credential: "secret-key", origin: "https://provider.example" };
const NO_WORK = { complete: false, usage: null, seenOutputTokens: 0 };

function within(protocol, fields, work = {}) {
  const metering = { ...NO_WORK, ...work, error: { message: "No", code: null, ...fields } };
  return failureOf({ status: 200, headers: {}, metering }, specOf(protocol).dialect, upstream);
}

function refused(status, error, headers = {}) {
  const outcome = { status, headers, metering: null, rest: Buffer.from(JSON.stringify({ error })) };
  return failureOf(outcome, specOf("openai").dialect, upstream);
}

test.each([
  ["openai", { code: "insufficient_quota" }, 503, "exhausted"],
  ["openai", { code: "rate_limit_exceeded", type: "tokens" }, 429, "rate_limited"],
  ["openai", { code: "rate_limit_exceeded", message: "Request too large for this model" }, 429, "unfit"],
  ["openai", { code: "model_not_found", type: "invalid_request_error" }, 404, "unfit"],
  ["openai", { code: "context_length_exceeded" }, 400, undefined],
  ["openai", { code: "failed_to_download_image" }, 400, undefined],
  ["openai", { code: "bio_policy" }, 400, undefined],
  ["openai", { code: "server_error" }, 502, "failing"],
  ["anthropic", { type: "billing_error" }, 503, "exhausted"],
  ["anthropic", { type: "rate_limit_error" }, 429, "rate_limited"],
  ["anthropic", { type: "invalid_request_error" }, 400, undefined],
  ["anthropic", { type: "overloaded_error" }, 502, "failing"],
  ["gemini", { type: "RESOURCE_EXHAUSTED", exhausted: true }, 503, "exhausted"],
  ["gemini", { type: "RESOURCE_EXHAUSTED" }, 429, "rate_limited"],
  ["gemini", { type: "INVALID_ARGUMENT" }, 400, undefined],
  ["gemini", { type: "INTERNAL" }, 502, "failing"],
])("%s's error %j inside a 200 is a %i, and its route's fault is %s", (protocol, error, status, fault) => {
  expect(within(protocol, error)).toMatchObject({ status, fault });
});

test("a tenant is not told that its own quota has run out", () => {
  expect(within("openai", { code: "insufficient_quota" }).error.code).toBe("provider_exhausted");
});

test("a limit that strikes after output gives nothing back to the route", () => {
  expect(within("openai", { code: "rate_limit_exceeded" }, { seenOutputTokens: 5 }).fault).toBe("failing");
});

test("a 403 for what was asked is no fault of the credential", () => {
  const error = { message: "No", code: "content_policy_violation" };
  expect(refused(403, error)).toMatchObject({ status: 403, error, fault: undefined });
  expect(refused(403, { message: "No" }).fault).toBe("credential_refused");
});

test("a 403 cools down its model alone, and a 401 the provider", () => {
  const lacking = {
    message: "Project proj_abcdefgh1 does not have access to model m",
    code: "model_not_found",
  };
  expect(refused(403, lacking)).toMatchObject({ status: 502, fault: "unfit", forbidden: true });
  expect(refused(403, { message: "No" }).forbidden).toBe(true);
  expect(refused(401, { message: "No" })).not.toHaveProperty("forbidden");
});

test.each([
  ["false", false],
  ["true", true],
  [undefined, undefined],
])("a provider's x-should-retry: %s is kept", (header, shouldRetry) => {
  expect(refused(500, { message: "No" }, { "x-should-retry": header }).shouldRetry).toBe(shouldRetry);
});
