import { SignJWT } from "jose";
import { lookUpTenant } from "@/lib/admission/documents";
import { DASHBOARD_KEY, PLAYGROUND_KEY } from "@/lib/contracts/documents";
import type { CallableModel } from "@/lib/contracts/keys";
import type { Principal } from "@/lib/contracts/permissions";
import type { PlaygroundToken, Receipt } from "@/lib/contracts/playground";
import { PROTOCOLS } from "@/lib/contracts/providers";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal } from "@/lib/core/money";
import { Refusal } from "@/lib/core/refusals";
import { SECOND_MS } from "@/lib/core/time";
import { Caller } from "@/lib/gateway/caller";
import { keyOfTokens } from "@/lib/gateway/callers";
import { Catalog } from "@/lib/gateway/catalog";
import { signedHash } from "@/lib/gateway/credentials";
import { LONGEST_END_USER } from "@/lib/gateway/labels";
import { canCall } from "@/lib/gateway/models";
import { playgroundSecret } from "@/lib/gateway/tokens";
import { versionAt } from "@/lib/pricing/schedule";
import { specOf } from "@/lib/protocols/protocols";
import { SIMULATOR } from "@/lib/publishing/starter";
import type { Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";

/** One is minted for each message. It cannot be revoked, so it is short. */
const TOKEN_LIFE_SECONDS = 60;

export async function mintPlaygroundToken(tenant: string, principal: Principal): Promise<PlaygroundToken> {
  const exp = Math.ceil(Date.now() / SECOND_MS) + TOKEN_LIFE_SECONDS;
  // Tenants read the end user, and are not told who the operator's people are.
  const sub = principal.role ? "operator" : principal.actor.slice(0, LONGEST_END_USER);
  const token = await new SignJWT({ tenant, sub, exp, endpoints: ["generation"] })
    .setProtectedHeader({ alg: "HS256", kid: PLAYGROUND_KEY })
    .sign(playgroundSecret().export());
  return { token, expiresAt: new Date(exp * SECOND_MS).toISOString() };
}

/** Only of the playground's own calls, so that it shows nothing of a call log that is switched off. */
export async function getReceipt(tx: Transaction, tenantId: string, id: string): Promise<Receipt | null> {
  const row = await tx.call.findFirst({ where: { id, tenantId, keyId: PLAYGROUND_KEY } });
  return (
    row && {
      id,
      inputTokens: row.input + row.cacheRead + row.cacheWrite + row.cacheWriteLong,
      outputTokens: row.output + row.reasoning,
      latencyMs: row.latencyMs,
      charge: formatDecimal(row.charge),
      observedCharge: row.observedCharge === null ? null : formatDecimal(row.observedCharge),
      estimated: row.estimated,
    }
  );
}

/** The tenant with one of its built-in keys, as gateways have it. */
export async function builtInCaller(keyId: string, tenantId: string): Promise<Caller> {
  const found = await lookUpTenant(await redis(), tenantId);
  if (found === "closed" || !found.tenant || !found.catalog)
    throw new SluiceError("unavailable", "The configuration is being published. Try again shortly.");
  const catalog = new Catalog(found.catalog);
  const key = keyOfTokens(keyId, tenantId, 0);
  const plan = catalog.plans.get(found.tenant.plan)!;
  return new Caller(signedHash(keyId, tenantId), key, found.tenant, plan, catalog, keyId === DASHBOARD_KEY);
}

/** By the gateway's own rules, on what is published. */
export async function listCallableModels(tenantId: string): Promise<CallableModel[]> {
  const caller = await builtInCaller(PLAYGROUND_KEY, tenantId);
  const { catalog } = caller;
  const nowMs = Date.now();
  const translated = (id: string, protocol: (typeof PROTOCOLS)[number]): number =>
    Number(caller.nativeOffersOf(id, protocol, nowMs) instanceof Refusal);
  // Free output suggests embeddings, which cannot answer a chat, so those models go last.
  const embeds = (id: string): number =>
    Number(versionAt(catalog.models.get(id)!.rates, nowMs)?.sheet?.output === "0");
  // The first is what snippets, samples and the playground offer, so a real model goes before the stand-in.
  const simulated = (id: string): number => Number(id === SIMULATOR);
  return [...catalog.models.values()]
    .sort(
      (a, b) => embeds(a.id) - embeds(b.id) || simulated(a.id) - simulated(b.id) || a.id.localeCompare(b.id),
    )
    .map(({ id, maxOutputTokens }) => ({
      model: id,
      maxOutputTokens,
      protocols: PROTOCOLS.filter((protocol) => canCall(caller, id, specOf(protocol), nowMs)).sort(
        (a, b) => translated(id, a) - translated(id, b),
      ),
    }))
    .filter(({ protocols }) => protocols.length > 0);
}
