import { spendName, type BudgetsInForce, type SpendId } from "@/lib/core/budgets";
import { ENTRY_KINDS } from "@/lib/core/entries";
import { SluiceError } from "@/lib/core/errors";
import { toJson, type Nanos } from "@/lib/core/money";
import type { Statements, Transaction } from "@/lib/stores/postgres";
import { Account, type Balance } from "./account";

interface AccountRow {
  tenant_id: string;
  seq: bigint;
  balance: bigint;
  remainders: Record<string, [left: string, fromMs: number, untilMs: number | null]>;
  monthly_grant: bigint;
  month_start: Date | null;
  renews_at: Date | null;
  overgranted: bigint;
  budgets: BudgetsInForce | null;
}

function accountOf(row: AccountRow): Account {
  const remainders = Object.entries(row.remainders).map(([grantId, [left, fromMs, untilMs]]) => ({
    grantId,
    left: BigInt(left),
    fromMs,
    untilMs: untilMs ?? Infinity,
  }));
  const month = row.renews_at && {
    amount: row.monthly_grant,
    startMs: row.month_start!.getTime(),
    renewsMs: row.renews_at.getTime(),
    overgranted: row.overgranted,
  };
  return new Account(row.tenant_id, row.seq, row.balance, remainders, month, row.budgets);
}

export async function openAccount(tx: Transaction, tenantId: string): Promise<void> {
  await tx.account.create({ data: { tenantId } });
}

/** For looking only: entries are posted to accounts from `lockAccounts`. */
export async function readAccounts(tx: Statements, tenantIds: string[]): Promise<Account[]> {
  const rows = await tx.$queryRaw<AccountRow[]>`
    SELECT * FROM accounts
    WHERE tenant_id = ANY (ARRAY(SELECT json_array_elements_text(${JSON.stringify(tenantIds)}::json)))`;
  return rows.map(accountOf);
}

/** Whoever writes for several tenants locks them here at once, in one order, so writers cannot deadlock. */
export async function lockAccounts(tx: Statements, tenantIds: string[]): Promise<Account[]> {
  const rows = await tx.$queryRaw<AccountRow[]>`
    SELECT * FROM accounts
    WHERE tenant_id = ANY (ARRAY(SELECT json_array_elements_text(${JSON.stringify(tenantIds)}::json)))
    ORDER BY tenant_id FOR NO KEY UPDATE`;
  return rows.map(accountOf);
}

export async function lockAccount(tx: Statements, tenantId: string): Promise<Account> {
  const [account] = await lockAccounts(tx, [tenantId]);
  if (!account) throw new SluiceError("not_found", `There is no tenant ${tenantId}.`);
  return account;
}

async function insertGrants(tx: Statements, accounts: Account[], postedAt: Date | null): Promise<void> {
  const rows = accounts.flatMap(({ tenantId, grants }) =>
    grants.splice(0).map((grant) => ({ tenantId, ...grant })),
  );
  if (rows.length === 0) return;
  await tx.$executeRaw`
    WITH opened AS (
      INSERT INTO grants (id, tenant_id, kind, amount, paid, note, entry_seq, idempotency_key, starts_at, expires_at, created_at)
      SELECT id, "tenantId", kind, amount, paid, note, "entrySeq", "idempotencyKey",
        to_timestamp("startsMs" / 1000), to_timestamp("expiresMs" / 1000), coalesce(${postedAt}::timestamptz, now())
      FROM json_to_recordset(${toJson(rows)}::json) AS opening(
        id text, "tenantId" text, kind text, amount bigint, paid bigint, note text, "entrySeq" bigint,
        "idempotencyKey" text, "startsMs" float8, "expiresMs" float8)
      RETURNING id, tenant_id, expires_at)
    INSERT INTO expiries (grant_id, tenant_id, expires_at) SELECT * FROM opened WHERE expires_at IS NOT NULL`;
}

/**
 * The only way that money moves. The database numbers each entry, and carries the balance and the
 * remainders forward. `postedAt` is for history that is made up, as the demo's is.
 */
export async function postEntries(
  tx: Statements,
  accounts: Account[],
  postedAt: Date | null = null,
): Promise<void> {
  await insertGrants(tx, accounts, postedAt);
  const rows = accounts.flatMap((account) =>
    account.takeEntries().map(({ kind, amount, effectiveMs, moves, note }) => ({
      tenantId: account.tenantId,
      kind,
      debit: ENTRY_KINDS[kind].debit,
      credit: ENTRY_KINDS[kind].credit,
      amount: String(amount),
      grantIds: [...moves.keys()],
      moved: [...moves.values()].map(String),
      note,
      effectiveMs,
    })),
  );
  if (rows.length === 0) return;
  await tx.$executeRaw`
    INSERT INTO entries (tenant_id, kind, debit, credit, amount, grant_ids, moved, note, effective_at, created_at)
    SELECT "tenantId", kind, debit, credit, amount, "grantIds", moved, note,
      to_timestamp("effectiveMs" / 1000), coalesce(${postedAt}::timestamptz, statement_timestamp())
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS entry(
      "tenantId" text, kind text, debit text, credit text, amount bigint, "grantIds" text[], moved bigint[],
      note text, "effectiveMs" float8)`;
}

/** Saves what the accounts carry beside their money. */
export async function saveArrangements(tx: Statements, accounts: Account[]): Promise<void> {
  if (accounts.length === 0) return;
  const rows = accounts.map(({ tenantId, month, budgets }) => ({ tenantId, ...month, budgets }));
  await tx.$executeRaw`
    UPDATE accounts SET
      monthly_grant = coalesce(saved.amount, 0), overgranted = coalesce(saved.overgranted, 0), budgets = saved.budgets,
      month_start = to_timestamp("startMs" / 1000), renews_at = to_timestamp("renewsMs" / 1000)
    FROM json_to_recordset(${toJson(rows)}::json)
      AS saved("tenantId" text, amount bigint, overgranted bigint, "startMs" float8, "renewsMs" float8, budgets jsonb)
    WHERE tenant_id = "tenantId"`;
}

/** What Redis is to know of these accounts, and of these spends of theirs. */
export function balancesOf(accounts: Account[], spends: (SpendId & { amount: Nanos })[]): Balance[] {
  const balances = new Map(accounts.map((account) => [account.tenantId, account.published]));
  for (const spend of spends)
    (balances.get(spend.tenantId)!.spends ??= new Map()).set(spendName(spend), spend.amount);
  return [...balances.values()];
}

export async function ledgerHas(
  tx: Transaction,
  entries: Pick<Balance, "tenantId" | "seq">[],
): Promise<boolean> {
  const reached = entries.map(({ tenantId, seq }) => ({ tenantId, seq: { gte: seq } }));
  return (
    (await tx.account.count({ where: { OR: reached } })) ===
    new Set(entries.map((each) => each.tenantId)).size
  );
}
