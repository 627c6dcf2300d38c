import { request as httpRequest } from "node:http";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { request } from "../support/stack";
import { onBothMounts } from "./mounts";

const MAX_BODY_BYTES = 100_000;
const withPart = (part) => ({ messages: [{ role: "user", content: [part] }] });

function expectRefusal(answer, status, code, param = expect.toBeOneOf([null, expect.any(String)])) {
  expect({ status: answer.status, body: answer.body }).toEqual({
    status,
    body: { error: { message: expect.any(String), type: expect.any(String), param, code } },
  });
}

onBothMounts(
  (mount) => {
    test("each mount is listed as a gateway", async () => {
      const { processes } = await mount.stack().ok("GET", "/system");
      expect(processes.filter(({ roles }) => roles.includes("gateway"))).toHaveLength(2);
    });

    test("an SDK whose base URL lacks /v1 is told so", async () => {
      const client = new OpenAI({ baseURL: mount.stack().url, apiKey: "sk-sluice-any" });
      await expect(client.chat.completions.create({ model: "m", messages: [] })).rejects.toMatchObject({
        status: 404,
        code: "unknown_path",
        message: expect.stringContaining("base URL with /v1"),
      });
    });

    test("a missing, wrong or revoked key gets 401", async () => {
      const tenant = await mount.tenant();
      for (const authorization of [
        undefined,
        "Bearer",
        "Bearer sk-sluice-wrong",
        `Bearer ${mount.stack().adminToken}`,
      ]) {
        expectRefusal(await tenant.post(tenant.body(), { authorization }), 401, "invalid_api_key");
        expectRefusal(
          await request(`${tenant.url}/models`, "GET", undefined, { authorization }),
          401,
          "invalid_api_key",
        );
      }
      await tenant.client.models.list();
      await mount.stack().ok("DELETE", `/tenants/${tenant.id}/keys/${tenant.key.id}`);
      await expect(tenant.client.models.list()).rejects.toMatchObject({ status: 401 });
      await expect(tenant.chat()).rejects.toMatchObject({ status: 401, code: "invalid_api_key" });
      expect(tenant.provider.received).toEqual([]);
    });

    test("no credit gets a 402 that SDKs do not retry", async () => {
      const tenant = await mount.tenant({ credit: null });
      const answer = await tenant.post(tenant.body({ stream: true }));
      expectRefusal(answer, 402, "insufficient_credit");
      expect(answer.headers.get("x-should-retry")).toBe("false");
    });

    test("what the plan or a suspension forbids gets 403", async () => {
      const [tenant, other] = [await mount.tenant(), await mount.tenant()];
      await mount.stack().ok("PUT", `/plans/${tenant.id}`, { models: [tenant.id] });
      expectRefusal(await tenant.post(tenant.body({ model: other.id })), 403, "model_not_in_plan");
      expectRefusal(
        await tenant.post(tenant.body({ web_search_options: {} })),
        403,
        "hosted_tool_not_allowed",
      );
      await mount.stack().ok("PUT", `/tenants/${tenant.id}`, { suspended: true });
      expectRefusal(await tenant.post(tenant.body()), 403, "tenant_suspended");
      expect([...tenant.provider.received, ...other.provider.received]).toEqual([]);
    });

    test("a limit gets a 429 that names it and says when to come back", async () => {
      const tenant = await mount.tenant({ plan: { limits: { rpm: 1 }, maxWaitMs: 0 } });
      await tenant.chat();
      const answer = await tenant.post(tenant.body());
      expectRefusal(answer, 429, "rate_limit_exceeded", "rpm");
      expect(Number(answer.headers.get("retry-after"))).toBeGreaterThan(30);
      expect(answer.headers.get("x-ratelimit-remaining-requests")).toBe("0");
    });

    test("a request that cannot be metered is refused by field, and nothing is sent or held", async () => {
      const tenant = await mount.tenant();
      const valid = JSON.stringify(tenant.body());
      for (const [body, code, param] of [
        ["", "invalid_request", null],
        [valid.slice(0, -1), "invalid_request", null],
        [valid.replace("{", '{"mod\\u0065l":"dearer",'), "invalid_request", "model"],
        [tenant.body({ model: undefined }), "invalid_request", "model"],
        [tenant.body({ messages: [] }), "invalid_request", "messages"],
        [tenant.body({ max_tokens: -1 }), "invalid_request", "max_tokens"],
        [tenant.body({ n: 0.5 }), "invalid_request", "n"],
        [tenant.body({ stream: "yes" }), "invalid_request", "stream"],
        [tenant.body({ service_tier: "priority" }), "unpriced_feature", null],
        [tenant.body({ modalities: ["audio"] }), "unpriced_feature", null],
      ]) {
        expectRefusal(await tenant.post(body), 400, code, param);
      }
      expect(tenant.provider.received).toEqual([]);
      expect(await tenant.balance()).toMatchObject({ balance: "10", held: "0" });
    });

    test("objects on the provider's account cannot be reached, by path or from a body", async () => {
      const tenant = await mount.tenant({ script: (response) => response.end("{}") });
      const { batches, chat } = tenant.client;
      await expect(batches.cancel("batch_t1")).rejects.toMatchObject({
        status: 404,
        code: "object_not_found",
      });
      for (const attempt of [
        () => chat.completions.list(),
        () => chat.completions.retrieve("chatcmpl-t1"),
        () => tenant.client.models.delete(tenant.id),
      ]) {
        await expect(attempt()).rejects.toMatchObject({ status: 404, code: "unknown_path" });
      }
      for (const fields of [
        withPart({ type: "file", file: { file_id: "file-t1" } }),
        { messages: [{ role: "assistant", audio: { id: "audio_t1" } }] },
      ]) {
        await expect(tenant.chat(fields)).rejects.toMatchObject({ status: 404, code: "object_not_found" });
      }
      expect(tenant.provider.received).toEqual([]);
    });

    test("a body may be as large as the limit and no larger", async () => {
      const tenant = await mount.tenant();
      const body = JSON.stringify(tenant.body());
      expect((await tenant.post(body.padEnd(MAX_BODY_BYTES))).status).toBe(200);
      const answer = await tenant.post(body.padEnd(MAX_BODY_BYTES + 1));
      expectRefusal(answer, 413, "body_too_large");
      expect(answer.body.error.message.replaceAll(",", "")).toContain(String(MAX_BODY_BYTES));
    });

    test("a body of unstated length is refused before it ends", async () => {
      const tenant = await mount.tenant();
      const headers = { authorization: `Bearer ${tenant.key.secret}` };
      const outgoing = httpRequest(`${tenant.url}/chat/completions`, {
        method: "POST",
        headers,
        agent: false,
      });
      const answered = new Promise((resolve, reject) => outgoing.on("response", resolve).on("error", reject));
      outgoing.write(" ".repeat(MAX_BODY_BYTES + 1));
      expect((await answered).statusCode).toBe(413);
      outgoing.destroy();
    });

    test("a body may be nested 64 levels deep and no deeper", async () => {
      const tenant = await mount.tenant();
      const nested = (depth) =>
        JSON.stringify(tenant.body()).replace("{", `{"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)},`);
      expect((await tenant.post(nested(64))).status).toBe(200);
      for (const depth of [65, 40_000]) {
        const answer = await tenant.post(nested(depth));
        expectRefusal(answer, 400, "invalid_request");
        expect(answer.body.error.message).toContain("64 levels");
      }
    });
  },
  { SLUICE_MAX_BODY_BYTES: String(MAX_BODY_BYTES) },
);
