import type { Change } from "@/lib/audit/change";
import { planTerms } from "@/lib/catalog/plans";
import { type PublishedBoost, tenantDocument } from "@/lib/contracts/documents";
import { withoutNulls } from "@/lib/contracts/patch";
import { type Boost, type BoostInput, MAX_BOOST_DAYS } from "@/lib/contracts/quotas";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { DAY_MS } from "@/lib/core/time";
import type { Boost as BoostRow, Prisma } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "../tenants";

const MAX_ACTIVE = 20;
const SHOWN_PAST = 5;

export function activeBoosts(): Prisma.BoostWhereInput {
  return { endedAt: null, expiresAt: { gt: new Date() } };
}

export function publishedBoost(row: BoostRow): PublishedBoost {
  return { limits: row.limits as Limits, untilMs: row.expiresAt.getTime() };
}

function viewOf({ tenantId, ...row }: BoostRow): Boost {
  return {
    ...row,
    limits: row.limits as Limits,
    status: row.endedAt ? "ended" : row.expiresAt > new Date() ? "active" : "expired",
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

function changeOf(before: BoostRow | null, after: BoostRow): Change<Boost> {
  return {
    result: viewOf(after),
    subject: `tenants/${after.tenantId}/boosts/${after.id}`,
    tenantId: after.tenantId,
    before: before && viewOf(before),
    after: viewOf(after),
    documents: [tenantDocument(after.tenantId)],
  };
}

export async function listBoosts(tx: Transaction, tenantId: string): Promise<Boost[]> {
  const active = activeBoosts();
  const orderBy = { createdAt: "desc" } as const;
  return [
    ...(await tx.boost.findMany({ where: { tenantId, ...active }, orderBy })),
    ...(await tx.boost.findMany({ where: { tenantId, NOT: active }, orderBy, take: SHOWN_PAST })),
  ].map(viewOf);
}

function requireRaise(limits: Limits, standing: Limits): void {
  if (Object.keys(limits).length === 0)
    throw new SluiceError("invalid_request", "A boost must raise at least one limit.", "limits");
  for (const name of LIMIT_NAMES) {
    const [raised, limit] = [limits[name], standing[name]];
    if (raised === undefined) continue;
    if (limit === undefined)
      throw invalidField(`limits.${name}`, "must be left out, as the tenant has no such limit");
    if (raised <= limit) throw invalidField(`limits.${name}`, `must be above the tenant's limit of ${limit}`);
  }
}

export async function createBoost(
  tx: Transaction,
  tenantId: string,
  input: BoostInput,
  actor: string,
): Promise<Change<Boost>> {
  await lockAlone(tx, tenantDocument(tenantId));
  const tenant = await requireTenant(tx, tenantId);
  const plan = await tx.plan.findUniqueOrThrow({ where: { id: tenant.planId } });
  const limits = withoutNulls<Limits>(input.limits);
  requireRaise(limits, { ...planTerms(plan).limits, ...(tenant.limits as Limits) });
  const expiresAt = new Date(input.expiresAt);
  const lastsMs = expiresAt.getTime() - Date.now();
  if (lastsMs <= 0 || lastsMs > MAX_BOOST_DAYS * DAY_MS) {
    throw invalidField("expiresAt", `must be in the future, and at most ${MAX_BOOST_DAYS} days away`);
  }
  if ((await tx.boost.count({ where: { tenantId, ...activeBoosts() } })) >= MAX_ACTIVE) {
    throw new SluiceError("conflict", `A tenant can have ${MAX_ACTIVE} boosts at a time. End one first.`);
  }
  const data = { id: newId("boost"), tenantId, limits, reason: input.reason, createdBy: actor, expiresAt };
  return changeOf(null, await tx.boost.create({ data }));
}

/** Harmless for one that is over. */
export async function endBoost(
  tx: Transaction,
  tenantId: string,
  id: string,
  actor: string,
): Promise<Change<Boost>> {
  await lockAlone(tx, tenantDocument(tenantId));
  const row = await tx.boost.findUnique({ where: { id, tenantId } });
  if (!row) throw new SluiceError("not_found", `The tenant ${tenantId} has no boost ${id}.`);
  if (viewOf(row).status !== "active") return changeOf(row, row);
  return changeOf(
    row,
    await tx.boost.update({ where: { id }, data: { endedAt: new Date(), endedBy: actor } }),
  );
}
