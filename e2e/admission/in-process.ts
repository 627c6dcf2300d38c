import { randomBytes } from "node:crypto";
import { Admission } from "@/lib/admission/admission";
import { createGrant } from "@/lib/billing/grants";
import { putPlan } from "@/lib/catalog/plans";
import { hashSecret, newCallId } from "@/lib/core/ids";
import { NO_TOKENS } from "@/lib/core/usage";
import { Callers } from "@/lib/gateway/callers";
import { commitAndPublish, recordChange } from "@/lib/publishing/commit";
import { connectRedis, firstContact } from "@/lib/stores/redis";
import { createKey } from "@/lib/tenants/keys";
import { putTenant } from "@/lib/tenants/tenants";

async function change(make) {
  const author = { actor: "test", action: "test" };
  return (await commitAndPublish(async (tx) => recordChange(tx, author, await make(tx)))).result;
}

export const grant = (tenantId, amount) => change((tx) => createGrant(tx, tenantId, { amount }));

export async function newTenant(limits = {}) {
  const id = `t${randomBytes(5).toString("hex")}`;
  await change((tx) => putPlan(tx, "plan", {}));
  await change((tx) => putTenant(tx, id, { plan: "plan", limits }));
  const key = await change((tx) => createKey(tx, id, { name: "test" }));
  const identity = {
    tenantId: id,
    keyId: key.id,
    model: "m",
    provider: "p",
    endpoint: "chat",
    priceId: 1,
    rateId: 1,
    markupPercent: "0",
  };
  return {
    id,
    caller: (redis) => new Callers(redis).current(hashSecret(key.secret)),
    hold: (amount, inputTokens = 0, outputTokens = 0) => ({
      ...{
        callId: newCallId(Date.now()),
        attempt: 0,
        scopes: [`tenant:${id}`],
        amount,
        budgets: [],
        inputTokens,
        outputTokens,
      },
      ...{ identity, stream: false, estimatedCost: 0n },
    }),
    call: (charge, fields = {}) => ({
      ...{
        id: newCallId(Date.now()),
        ...identity,
        ...NO_TOKENS,
        status: "ok",
        stream: false,
        estimated: false,
        flags: [],
      },
      ...{ estimatedInputTokens: 0, estimatedOutputTokens: 0, hold: "0", waitMs: 0, latencyMs: 5 },
      ...{ cost: String(charge), charge: String(charge), ...fields },
    }),
  };
}

/** A gateway's side of admission, with a connection of its own that `prepare` may tamper with. */
export async function newAdmission(prepare = (redis) => redis) {
  const redis = prepare(await firstContact(connectRedis()));
  return { redis, admission: new Admission(redis, { leaseMs: 4000, journalCap: 1e6 }) };
}
