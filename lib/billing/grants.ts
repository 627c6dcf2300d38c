import type { Change } from "@/lib/audit/change";
import { MAX_BALANCE, type Grant, type GrantInput } from "@/lib/contracts/billing";
import { tenantDocument } from "@/lib/contracts/documents";
import { belowCursor, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import type { GrantKind } from "@/lib/core/entries";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import type { Account, NewGrant } from "@/lib/ledger/account";
import { lockAccount, lockAccounts, postEntries, readAccounts } from "@/lib/ledger/accounts";
import type { Grant as GrantRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";

function viewOf(row: GrantRow, account: Account): Grant {
  return {
    id: row.id,
    kind: row.kind as GrantKind,
    amount: formatDecimal(row.amount),
    paid: formatDecimal(row.paid),
    remaining: formatDecimal(account.leftOf(row.id)),
    startsAt: row.startsAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    note: row.note,
    entry: Number(row.entrySeq),
    createdAt: row.createdAt.toISOString(),
  };
}

export async function listGrants(tx: Transaction, tenantId: string, query: PageQuery): Promise<Page<Grant>> {
  const rows = await tx.grant.findMany({
    where: { tenantId, entrySeq: belowCursor(query.cursor) },
    orderBy: { entrySeq: "desc" },
    take: query.limit + 1,
  });
  const [account] = await readAccounts(tx, [tenantId]);
  return toPage(
    rows.map((row) => viewOf(row, account!)),
    query.limit,
    (grant) => grant.entry,
  );
}

/** Its cursor is a place in the order. */
export async function listOpenGrants(
  tx: Transaction,
  tenantId: string,
  query: PageQuery,
): Promise<Page<Grant>> {
  const account = (await readAccounts(tx, [tenantId]))[0]!;
  const from = Number(query.cursor ?? 0);
  const ids = account.remainders
    .filter(({ untilMs }) => untilMs > Date.now())
    .slice(from, from + query.limit + 1)
    .map(({ grantId }) => grantId);
  const rows = await tx.grant.findMany({ where: { tenantId, id: { in: ids } } });
  const grants = ids.map((id) =>
    viewOf(
      rows.find((row) => row.id === id)!,
      account,
    ),
  );
  return toPage(grants, query.limit, () => from + query.limit);
}

function isSame(row: GrantRow, grant: NewGrant): boolean {
  const { kind, amount, paid, note = null, expiresMs } = grant;
  return (
    row.kind === kind &&
    row.amount === amount &&
    row.paid === paid &&
    row.note === note &&
    (row.expiresAt?.getTime() ?? null) === expiresMs
  );
}

function open(account: Account, grant: NewGrant): string {
  if (grant.expiresMs !== null && grant.expiresMs <= grant.startsMs)
    throw invalidField("expiresAt", "must be in the future");
  const id = account.open(grant);
  if (account.balance > BigInt(MAX_BALANCE) * ONE)
    throw invalidField("amount", `would take the balance over ${MAX_BALANCE} dollars`);
  return id;
}

function opened(row: GrantRow, account: Account): Change<Grant> {
  const result = viewOf(row, account);
  const { tenantId } = account;
  // The booked balance is published with the tenant's document.
  return {
    result,
    subject: `tenants/${tenantId}/grants/${row.id}`,
    tenantId,
    before: null,
    after: result,
    documents: [tenantDocument(tenantId)],
  };
}

/** Does nothing more when its `idempotencyKey` has made the same grant before. */
export async function openGrant(tx: Transaction, tenantId: string, grant: NewGrant): Promise<Change<Grant>> {
  // With the account locked, a racing request with the same key has either committed or not begun.
  const account = await lockAccount(tx, tenantId);
  const { idempotencyKey } = grant;
  const earlier = idempotencyKey && (await tx.grant.findFirst({ where: { tenantId, idempotencyKey } }));
  if (earlier && !isSame(earlier, grant)) {
    throw new SluiceError(
      "conflict",
      `This Idempotency-Key already made grant ${earlier.id}, with another amount, expiry or note.`,
      "idempotency-key",
    );
  }
  if (earlier) return { ...opened(earlier, account), before: viewOf(earlier, account) };
  const id = open(account, grant);
  await postEntries(tx, [account], new Date(grant.startsMs));
  return opened(await tx.grant.findUniqueOrThrow({ where: { id } }), account);
}

/** One grant of goodwill to each of many tenants. A tenant that has had `idempotencyKey` fails them all. */
export async function grantOpeningCredits(
  tx: Transaction,
  amounts: Map<string, string>,
  idempotencyKey: string,
): Promise<Change<Grant>[]> {
  const accounts = await lockAccounts(tx, [...amounts.keys()]);
  const terms = {
    kind: "goodwill",
    paid: 0n,
    startsMs: Date.now(),
    expiresMs: null,
    note: "Opening credit",
    idempotencyKey,
  } as const;
  const opening = new Map(
    accounts.map((account) => [
      open(account, { ...terms, amount: parseDecimal(amounts.get(account.tenantId)!) }),
      account,
    ]),
  );
  await postEntries(tx, accounts);
  const rows = await tx.grant.findMany({ where: { id: { in: [...opening.keys()] } } });
  return rows.map((row) => opened(row, opening.get(row.id)!));
}

export function createGrant(
  tx: Transaction,
  tenantId: string,
  input: GrantInput,
  idempotencyKey?: string,
  at = new Date(),
): Promise<Change<Grant>> {
  const paid = parseDecimal(input.paid ?? "0");
  return openGrant(tx, tenantId, {
    kind: paid > 0n ? "bought" : "goodwill",
    amount: parseDecimal(input.amount),
    paid,
    startsMs: at.getTime(),
    expiresMs: input.expiresAt ? Date.parse(input.expiresAt) : null,
    note: input.note,
    idempotencyKey,
  });
}
