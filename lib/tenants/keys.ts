import type { Change } from "@/lib/audit/change";
import { keyDocument, type KeyDocument } from "@/lib/contracts/documents";
import { toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import { withoutNulls } from "@/lib/contracts/patch";
import type { Key, KeyInput, NewKey } from "@/lib/contracts/keys";
import { SluiceError } from "@/lib/core/errors";
import { hashSecret, KEY_PREFIX, newId, newSecret } from "@/lib/core/ids";
import type { Limits } from "@/lib/core/limits";
import type { Key as KeyRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "./tenants";

const HINT_LENGTH = 4;

export function publishedKey(row: KeyRow): Omit<KeyDocument, "version"> {
  return { id: row.id, tenant: row.tenantId, revoked: row.revokedAt !== null, limits: row.limits as Limits };
}

function viewOf(row: KeyRow): Key {
  return {
    id: row.id,
    name: row.name,
    hint: row.hint,
    limits: row.limits as Limits,
    createdAt: row.createdAt.toISOString(),
    revokedAt: row.revokedAt?.toISOString() ?? null,
  };
}

function changeOf(before: KeyRow | null, after: KeyRow): Change<Key> {
  return {
    result: viewOf(after),
    subject: `tenants/${after.tenantId}/keys/${after.id}`,
    tenantId: after.tenantId,
    before: before && viewOf(before),
    after: viewOf(after),
    documents: [keyDocument(after.hash)],
  };
}

export async function listKeys(tx: Transaction, tenantId: string, query: PageQuery): Promise<Page<Key>> {
  const rows = await tx.key.findMany({
    where: { tenantId },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    ...(query.cursor && { cursor: { id: query.cursor }, skip: 1 }),
    take: query.limit + 1,
  });
  return toPage(rows.map(viewOf), query.limit, (key) => key.id);
}

export async function createKey(tx: Transaction, tenantId: string, input: KeyInput): Promise<Change<NewKey>> {
  await requireTenant(tx, tenantId);
  const secret = newSecret(KEY_PREFIX);
  const row = await tx.key.create({
    data: {
      id: newId("key"),
      tenantId,
      name: input.name,
      hash: hashSecret(secret),
      hint: secret.slice(-HINT_LENGTH),
      limits: withoutNulls<Limits>(input.limits ?? {}),
    },
  });
  return { ...changeOf(null, row), result: { ...viewOf(row), secret } };
}

export async function revokeKey(tx: Transaction, tenantId: string, id: string): Promise<Change<Key>> {
  await lockAlone(tx, `keys/${id}`);
  const current = await tx.key.findUnique({ where: { id, tenantId } });
  if (!current) throw new SluiceError("not_found", `Tenant ${tenantId} has no key ${id}.`);
  const revokedAt = current.revokedAt ?? new Date();
  return changeOf(current, await tx.key.update({ where: { id }, data: { revokedAt } }));
}
