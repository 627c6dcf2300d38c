import type { Change } from "@/lib/audit/change";
import { openGrant } from "@/lib/billing/grants";
import { readPreferences } from "@/lib/catalog/preferences";
import type { Grant } from "@/lib/contracts/billing";
import type { Boost, BoostInput } from "@/lib/contracts/quotas";
import type { Allowance, GoodwillInput, SupportCaps } from "@/lib/contracts/support";
import { DOLLARS } from "@/lib/core/amounts";
import { SluiceError } from "@/lib/core/errors";
import { LIMIT_NAMES } from "@/lib/core/limits";
import { formatDecimal, least, parseDecimal } from "@/lib/core/money";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/core/time";
import { lockAccount } from "@/lib/ledger/accounts";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { createBoost, endBoost } from "@/lib/tenants/quotas/boosts";
import { readTenants } from "@/lib/tenants/tenants";

// A favour is made first and judged after, in one transaction: going over a cap rolls it back.

/** For a browser whose clock is ahead. */
const LEEWAY_MS = 5 * MINUTE_MS;
const { exact } = DOLLARS;

type Kind = "goodwill" | "boost";

/** Whose totals a favour counts towards. */
export interface Parties {
  tenantId: string;
  person: string;
}

function overCap(problem: string, field?: string): SluiceError {
  return new SluiceError("forbidden", `${problem} An admin can give more, or raise the cap.`, field);
}

async function leftOf(
  tx: Transaction,
  caps: SupportCaps,
  kind: Kind,
  { tenantId, person }: Parties,
): Promise<Record<"tenant" | "person", bigint>> {
  const createdAt = { gt: new Date(Date.now() - caps.windowDays * DAY_MS) };
  const left = async (cap: string | number, whose: Partial<Parties>): Promise<bigint> => {
    const { _sum } = await tx.favour.aggregate({
      where: { kind, createdAt, ...whose },
      _sum: { size: true },
    });
    const most = typeof cap === "string" ? parseDecimal(cap) : BigInt(cap);
    return most - least(most, _sum.size ?? 0n);
  };
  const goodwill = kind === "goodwill";
  return {
    tenant: await left(goodwill ? caps.goodwillPerTenant : caps.boostsPerTenant, { tenantId }),
    person: await left(goodwill ? caps.goodwillPerPerson : caps.boostsPerPerson, { person }),
  };
}

async function countFavour(
  tx: Transaction,
  caps: SupportCaps,
  parties: Parties,
  favour: { id: string; kind: Kind; size: bigint },
): Promise<void> {
  // The tenant is locked already, so this makes both totals stand still.
  await lockAlone(tx, `favours/${parties.person}`);
  const left = await leftOf(tx, caps, favour.kind, parties);
  const whose = favour.size > left.tenant ? "tenant" : favour.size > left.person ? "person" : null;
  if (whose) {
    const rest = favour.kind === "boost" ? "No boost" : `Only ${exact(left[whose])} of goodwill`;
    const giving = whose === "tenant" ? "support may give this tenant" : "you may give all tenants";
    const problem = `${rest} is left of what ${giving} in ${caps.windowDays} days.`;
    throw overCap(problem, favour.kind === "goodwill" ? "amount" : undefined);
  }
  await tx.favour.create({ data: { ...favour, ...parties } });
}

export async function getAllowance(tx: Transaction, parties: Parties): Promise<Allowance> {
  const caps = await readPreferences(tx, "support-caps");
  const goodwill = await leftOf(tx, caps, "goodwill", parties);
  const boosts = await leftOf(tx, caps, "boost", parties);
  return {
    caps,
    goodwill: formatDecimal(
      least(parseDecimal(caps.goodwillAmount), least(goodwill.tenant, goodwill.person)),
    ),
    boosts: Number(least(boosts.tenant, boosts.person)),
  };
}

export async function giveGoodwill(
  tx: Transaction,
  parties: Parties,
  input: GoodwillInput,
  key: string | undefined,
): Promise<Change<Grant>> {
  const { tenantId } = parties;
  const caps = await readPreferences(tx, "support-caps");
  const { days = caps.goodwillDays } = input;
  const amount = parseDecimal(input.amount);
  const idempotencyKey = key && `goodwill:${key}`;
  await lockAccount(tx, tenantId);
  // A repeat counts its days from the first request, and so describes the same grant.
  const earlier = idempotencyKey ? await tx.grant.findFirst({ where: { tenantId, idempotencyKey } }) : null;
  const startsMs = earlier?.startsAt.getTime() ?? Date.now();
  const change = await openGrant(tx, tenantId, {
    kind: "goodwill",
    amount,
    paid: 0n,
    startsMs,
    expiresMs: startsMs + days * DAY_MS,
    note: input.reason,
    idempotencyKey,
  });
  if (earlier) return change;
  if (amount > parseDecimal(caps.goodwillAmount))
    throw overCap(`Goodwill can be at most ${exact(caps.goodwillAmount)} at a time.`, "amount");
  if (days > caps.goodwillDays) throw overCap(`Goodwill can last at most ${caps.goodwillDays} days.`, "days");
  await countFavour(tx, caps, parties, { id: change.result.id, kind: "goodwill", size: amount });
  return change;
}

export async function giveBoost(
  tx: Transaction,
  parties: Parties,
  input: BoostInput,
  actor: string,
): Promise<Change<Boost>> {
  const caps = await readPreferences(tx, "support-caps");
  const change = await createBoost(tx, parties.tenantId, input, actor);
  const { id, limits, expiresAt } = change.result;
  const standing = (await readTenants(tx, { id: parties.tenantId }))[0]!.terms.limits;
  for (const name of LIMIT_NAMES) {
    const most = Math.floor(((standing[name] ?? 0) * (100 + caps.boostPercent)) / 100);
    if ((limits[name] ?? 0) > most)
      throw overCap(`Support can raise this limit by ${caps.boostPercent}%, to ${most}.`, `limits.${name}`);
  }
  if (Date.parse(expiresAt) > Date.now() + caps.boostHours * HOUR_MS + LEEWAY_MS)
    throw overCap(`Support's boosts can last at most ${caps.boostHours} hours.`, "expiresAt");
  await countFavour(tx, caps, parties, { id, kind: "boost", size: 1n });
  return change;
}

export async function endGivenBoost(
  tx: Transaction,
  tenantId: string,
  id: string,
  actor: string,
): Promise<Change<Boost>> {
  const change = await endBoost(tx, tenantId, id, actor);
  if (await tx.favour.findUnique({ where: { id } })) return change;
  throw new SluiceError("forbidden", "An admin gave this boost, so only an admin can end it.");
}
