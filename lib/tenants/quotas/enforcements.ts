import type { Change } from "@/lib/audit/change";
import { type Page, type PageQuery, toPage } from "@/lib/contracts/pages";
import { patched } from "@/lib/contracts/patch";
import type { Enforcement, EnforcementInput, Undoing } from "@/lib/contracts/quotas";
import { hasCredit } from "@/lib/contracts/tenants";
import { SluiceError } from "@/lib/core/errors";
import { LIMIT_NAMES, type LimitName, type Limits } from "@/lib/core/limits";
import type { Prisma } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { type BulkFields, lockTenants, readBulkFields, refuseRows, together, writeTenants } from "../bulk";
import { readTenants } from "../tenants";

type Quota = Pick<BulkFields, "observe" | "limits">;
type Field = LimitName | "observe";

const FIELDS: Field[] = ["observe", ...LIMIT_NAMES];
const include = { tenants: { select: { tenantId: true }, orderBy: { tenantId: "asc" } } } as const;

const quotaOf = ({ observe, limits }: Quota): Quota => ({ observe, limits });
const valueOf = (quota: Quota, field: Field): boolean | number | null =>
  field === "observe" ? quota.observe : (quota.limits[field] ?? null);

function viewOf(row: Prisma.EnforcementGetPayload<{ include: typeof include }>): Enforcement {
  return {
    ...row,
    tenants: row.tenants.map(({ tenantId }) => tenantId),
    createdAt: row.createdAt.toISOString(),
    undoneAt: row.undoneAt?.toISOString() ?? null,
  };
}

export async function listEnforcements(
  tx: Transaction,
  { cursor, limit }: PageQuery,
): Promise<Page<Enforcement>> {
  const where = cursor === undefined ? {} : { id: { lt: Number(cursor) } };
  const rows = await tx.enforcement.findMany({ where, include, orderBy: { id: "desc" }, take: limit + 1 });
  return toPage(rows.map(viewOf), limit, ({ id }) => id);
}

async function requireEnforceable(
  tx: Transaction,
  { tenants, allowNoCredit }: EnforcementInput,
): Promise<void> {
  const ids = tenants.map(({ id }) => id);
  const rows = await readTenants(tx, { id: { in: ids } });
  const known = new Map(rows.map((row) => [row.id, row]));
  function objectionTo({ id, version }: (typeof tenants)[number], index: number): string | undefined {
    const row = known.get(id);
    if (!row) return `There is no tenant ${id}.`;
    if (ids.indexOf(id) < index) return `${id} is listed twice.`;
    if (!row.terms.observe) return `${id} is not being observed.`;
    if (version !== undefined && version !== row.version) return `${id} has changed since you read it.`;
    if (!allowNoCredit && !hasCredit(row.balance, row.terms.creditLimit)) {
      return `${id} has no credit, so its calls would be refused at once. Grant it some, or set allowNoCredit.`;
    }
  }
  refuseRows(
    "conflict",
    tenants.flatMap((tenant, index) => {
      const message = objectionTo(tenant, index);
      return message ? { field: `tenants.${index}`, message } : [];
    }),
  );
}

export async function createEnforcement(
  tx: Transaction,
  input: EnforcementInput,
  actor: string,
): Promise<Change<Enforcement>> {
  await lockTenants(tx);
  await requireEnforceable(tx, input);
  const current = await readBulkFields(
    tx,
    input.tenants.map(({ id }) => id),
  );
  const edits = input.tenants.map(({ id, limits }) => {
    const before = current.get(id)!;
    return { before, after: { ...before, observe: false, limits: patched<Limits>(before.limits, limits) } };
  });
  const data = edits.map(({ before, after }) => ({
    tenantId: after.id,
    before: quotaOf(before),
    after: quotaOf(after),
  }));
  const row = await tx.enforcement.create({
    data: { createdBy: actor, tenants: { createMany: { data } } },
    include,
  });
  return together(viewOf(row), await writeTenants(tx, edits));
}

/** Takes back each field that still has the enforcement's value, and names those that have another. */
function undo(
  now: BulkFields,
  before: Quota,
  after: Quota,
  enforcedAgain: boolean,
): { restored: BulkFields; kept: Field[] } {
  const touched = FIELDS.filter((field) => valueOf(before, field) !== valueOf(after, field));
  const intact = touched.filter((field) => !enforcedAgain && valueOf(now, field) === valueOf(after, field));
  const limits = intact.filter((field) => field !== "observe").map((name) => [name, valueOf(before, name)]);
  return {
    restored: {
      ...now,
      observe: intact.includes("observe") ? before.observe : now.observe,
      limits: patched<Limits>(now.limits, Object.fromEntries(limits)),
    },
    kept: touched.filter(
      (field) => !intact.includes(field) && valueOf(now, field) !== valueOf(before, field),
    ),
  };
}

export async function undoEnforcement(tx: Transaction, id: number, actor: string): Promise<Change<Undoing>> {
  await lockTenants(tx);
  const enforcement = await tx.enforcement.findUnique({ where: { id }, include: { tenants: true } });
  if (!enforcement) throw new SluiceError("not_found", `There is no enforcement ${id}.`);
  if (enforcement.undoneAt) throw new SluiceError("conflict", `Enforcement ${id} has been undone already.`);
  const ids = enforcement.tenants.map(({ tenantId }) => tenantId);
  const current = await readBulkFields(tx, ids);
  const later = await tx.enforcedTenant.findMany({
    where: { tenantId: { in: ids }, enforcement: { id: { gt: id }, undoneAt: null } },
  });
  const enforcedAgain = new Set(later.map(({ tenantId }) => tenantId));
  const undone = enforcement.tenants.map(({ tenantId, before, after }) => {
    const now = current.get(tenantId)!;
    return { now, ...undo(now, before as Quota, after as Quota, enforcedAgain.has(tenantId)) };
  });
  const row = await tx.enforcement.update({
    where: { id },
    data: { undoneAt: new Date(), undoneBy: actor },
    include,
  });
  const kept = undone.flatMap(({ now, kept: fields }) =>
    fields.length > 0 ? { tenant: now.id, fields } : [],
  );
  return {
    result: { ...viewOf(row), kept },
    subject: `enforcements/${id}`,
    before: { undone: false },
    after: { undone: true, kept },
    documents: [],
    parts: await writeTenants(
      tx,
      undone.map(({ now, restored }) => ({ before: now, after: restored })),
    ),
  };
}
