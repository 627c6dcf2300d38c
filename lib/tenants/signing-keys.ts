import { randomBytes } from "node:crypto";
import type { Change } from "@/lib/audit/change";
import { signingKeyDocument, type SigningKeyDocument } from "@/lib/contracts/documents";
import { newestFirst, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import { MAX_SIGNING_KEYS, type NewSigningKey, type SigningKey } from "@/lib/contracts/signing-keys";
import { SluiceError } from "@/lib/core/errors";
import { seal, unseal } from "@/lib/stores/encryption";
import type { SigningKey as SigningKeyRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";

const PURPOSE = "signing keys";
const LOCK = "signing-keys";

export const openSigningSecret = (id: string, sealed: string): string => unseal(PURPOSE, id, sealed);

/** By document name. */
export async function publishedSigningKeys(
  tx: Transaction,
  ids: string[],
): Promise<[string, Omit<SigningKeyDocument, "version">][]> {
  const rows = await tx.signingKey.findMany({ where: { id: { in: ids } } });
  return rows.map(({ id, secret }) => [signingKeyDocument(id), { secret }]);
}

/** Readable, because calls are booked under it. Never used twice, so a gateway may keep an id's secret for good. */
function idFor(name: string): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["key"];
  return `${words.join("-").slice(0, 32)}_${randomBytes(4).toString("hex")}`;
}

function viewOf({ id, name, createdAt, lastUsedAt, revokedAt }: SigningKeyRow): SigningKey {
  return {
    id,
    name,
    createdAt: createdAt.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}

function changeOf(before: SigningKeyRow | null, after: SigningKeyRow): Change<SigningKey> {
  return {
    result: viewOf(after),
    subject: `signing-keys/${after.id}`,
    before: before && viewOf(before),
    after: viewOf(after),
    documents: [signingKeyDocument(after.id)],
  };
}

export async function listSigningKeys(tx: Transaction, query: PageQuery): Promise<Page<SigningKey>> {
  const rows = await tx.signingKey.findMany(newestFirst(query));
  return toPage(rows.map(viewOf), query.limit, ({ id }) => id);
}

export async function createSigningKey(tx: Transaction, name: string): Promise<Change<NewSigningKey>> {
  await lockAlone(tx, LOCK);
  if ((await tx.signingKey.count({ where: { revokedAt: null } })) >= MAX_SIGNING_KEYS)
    throw new SluiceError("conflict", `There may be ${MAX_SIGNING_KEYS} signing keys. Revoke one first.`);
  const id = idFor(name);
  const secret = `sluice-signing-${randomBytes(32).toString("base64url")}`;
  const row = await tx.signingKey.create({ data: { id, name, secret: seal(PURPOSE, id, secret) } });
  return { ...changeOf(null, row), result: { ...viewOf(row), secret } };
}

export async function revokeSigningKey(tx: Transaction, id: string): Promise<Change<SigningKey>> {
  await lockAlone(tx, LOCK);
  const current = await tx.signingKey.findUnique({ where: { id } });
  if (!current) throw new SluiceError("not_found", `There is no signing key ${id}.`);
  const data = { secret: null, revokedAt: current.revokedAt ?? new Date() };
  return changeOf(current, await tx.signingKey.update({ where: { id }, data }));
}
