import type { Change } from "@/lib/audit/change";
import type { Deleted } from "@/lib/contracts/fields";
import { requiredAtCreation } from "@/lib/contracts/patch";
import type { Automatic, AutomaticInput } from "@/lib/contracts/top-ups";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal, type Nanos } from "@/lib/core/money";
import { periodAt } from "@/lib/core/periods";
import { lockAccount } from "@/lib/ledger/accounts";
import { recordChange } from "@/lib/publishing/commit";
import type { Pack as PackRow } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { tellOfCap, tellOfPause } from "./notices";
import { packOnSale } from "./packs";
import { changeOf, orderOf } from "./rows";

const PER_ROUND = 20;
const SYSTEM = "system";

const termsOf = ({ credit, price, currency, expiryDays }: PackRow): string =>
  [credit, price, currency, expiryDays].join();

function changeTo(
  tenantId: string,
  before: object | null,
  after: object | null,
): Omit<Change<never>, "result"> {
  return { subject: `tenants/${tenantId}/top-ups/automatic`, tenantId, before, after, documents: [] };
}

/** A refund makes no room under the cap. */
async function thisMonth(tx: Transaction, tenantId: string): Promise<{ bought: Nanos; endsAt: Date }> {
  const { startMs, endMs } = periodAt("month", (await requireTenant(tx, tenantId)).timeZone, Date.now());
  const { _sum } = await tx.topUp.aggregate({
    where: {
      tenantId,
      source: "automatic",
      status: { not: "failed" },
      createdAt: { gte: new Date(startMs) },
    },
    _sum: { credit: true },
  });
  return { bought: _sum.credit ?? 0n, endsAt: new Date(endMs) };
}

export async function readAutomatic(tx: Transaction, tenantId: string): Promise<Automatic | null> {
  const row = await tx.automaticTopUp.findUnique({ where: { tenantId } });
  if (!row) return null;
  return {
    pack: row.packId,
    threshold: formatDecimal(row.threshold),
    monthlyCap: formatDecimal(row.monthlyCap),
    boughtThisMonth: formatDecimal((await thisMonth(tx, tenantId)).bought),
    paused: row.paused,
    cappedUntil: row.cappedUntil && row.cappedUntil > new Date() ? row.cappedUntil.toISOString() : null,
  };
}

export async function putAutomatic(
  tx: Transaction,
  tenantId: string,
  input: AutomaticInput,
): Promise<Change<Automatic>> {
  await lockAccount(tx, tenantId);
  const before = await readAutomatic(tx, tenantId);
  const given = (name: keyof AutomaticInput): string =>
    requiredAtCreation(name, input[name] ?? before?.[name]);
  const pack = await packOnSale(tx, given("pack"));
  const data = {
    packId: pack.id,
    agreed: termsOf(pack),
    threshold: parseDecimal(given("threshold")),
    monthlyCap: parseDecimal(given("monthlyCap")),
    paused: null,
    cappedUntil: null,
  };
  if (data.monthlyCap < pack.credit) throw invalidField("monthlyCap", "must leave room for one pack");
  if (!(await tx.payer.findUnique({ where: { tenantId } }))?.cardId)
    throw new SluiceError("conflict", "No card is saved. Top up once, and choose to save the card.");
  await tx.automaticTopUp.upsert({ where: { tenantId }, create: { tenantId, ...data }, update: data });
  const result = (await readAutomatic(tx, tenantId))!;
  return { result, ...changeTo(tenantId, before, result) };
}

export async function deleteAutomatic(tx: Transaction, tenantId: string): Promise<Change<Deleted>> {
  await lockAccount(tx, tenantId);
  const before = await readAutomatic(tx, tenantId);
  await tx.automaticTopUp.deleteMany({ where: { tenantId } });
  return { result: { id: "automatic", deleted: true }, ...changeTo(tenantId, before, null) };
}

/** Under the account's lock. */
export async function pauseAutomatic(tx: Transaction, tenantId: string, paused: string): Promise<void> {
  const { count } = await tx.automaticTopUp.updateMany({
    where: { tenantId, paused: null },
    data: { paused },
  });
  if (count === 0) return;
  const change = { result: null, ...changeTo(tenantId, { paused: null }, { paused }) };
  await recordChange(tx, { actor: SYSTEM, action: "automatic-top-up.pause" }, change);
  await tellOfPause(tx, tenantId, paused);
}

function findShort(tx: Transaction, only: string | null): Promise<{ tenantId: string }[]> {
  return tx.$queryRaw`
    SELECT tenant_id AS "tenantId" FROM automatic_top_ups AS automatic
    JOIN accounts USING (tenant_id) JOIN tenants ON tenants.id = tenant_id
    WHERE (${only}::text IS NULL OR tenant_id = ${only})
      AND balance < threshold AND paused IS NULL AND NOT suspended
      AND (capped_until IS NULL OR capped_until <= ${new Date()})
      AND NOT EXISTS (SELECT FROM top_ups WHERE top_ups.tenant_id = automatic.tenant_id
        AND source = 'automatic' AND status IN ('open', 'processing'))
    LIMIT ${PER_ROUND}`;
}

async function orderFor(tx: Transaction, tenantId: string): Promise<void> {
  await lockAccount(tx, tenantId);
  if ((await findShort(tx, tenantId)).length === 0) return;
  const { packId, agreed, monthlyCap } = await tx.automaticTopUp.findUniqueOrThrow({ where: { tenantId } });
  const pack = await tx.pack.findUnique({ where: { id: packId } });
  if (!pack || termsOf(pack) !== agreed)
    return pauseAutomatic(tx, tenantId, "The chosen pack has changed, or is no longer on sale.");
  const { bought, endsAt } = await thisMonth(tx, tenantId);
  if (bought + pack.credit > monthlyCap) {
    await tx.automaticTopUp.update({ where: { tenantId }, data: { cappedUntil: endsAt } });
    return tellOfCap(tx, tenantId);
  }
  const row = await tx.topUp.create({ data: orderOf(pack, { tenantId, orderedBy: SYSTEM }, "automatic") });
  await recordChange(tx, { actor: SYSTEM, action: "top-up.order" }, changeOf(null, row));
}

/** Only writes the orders, so that no card is ever charged without a row that says so. */
export async function orderAutomaticTopUps(): Promise<void> {
  for (const { tenantId } of await findShort(db(), null))
    await db().$transaction((tx) => orderFor(tx, tenantId));
}
