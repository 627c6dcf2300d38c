import { readTenantState } from "@/lib/admission/state";
import type { Entry, TenantBalance } from "@/lib/contracts/billing";
import { belowCursor, toPage, type Page, type PageQuery } from "@/lib/contracts/pages";
import { messageOf, SluiceError } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { formatDecimal, least, parseDecimal } from "@/lib/core/money";
import { readAccounts } from "@/lib/ledger/accounts";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { getTenant } from "@/lib/tenants/tenants";

export async function getBalance(tenantId: string): Promise<TenantBalance> {
  const { creditLimit } = (await getTenant(tenantId)).terms;
  // Redis first, so that Postgres has all that Redis calls booked, and perhaps more.
  const live = await readTenantState(await redis(), tenantId).catch((error: unknown) => {
    log.warn({ cause: messageOf(error) }, "A tenant's holds could not be read");
    throw new SluiceError("unavailable", "Redis is away, so what is held is unknown. Try again shortly.");
  });
  const { account, bookedAhead } = await withTenant(tenantId, async (tx) => {
    const account = (await readAccounts(tx, [tenantId]))[0]!;
    if (live.unbooked === 0n || account.seq <= live.seq) return { account, bookedAhead: 0n };
    const where = { tenantId, kind: "charge", seq: { gt: live.seq, lte: account.seq } };
    return {
      account,
      bookedAhead: (await tx.entry.aggregate({ where, _sum: { amount: true } }))._sum.amount ?? 0n,
    };
  });
  const { balance, changes } = account.published;
  const unposted = changes.reduce((sum, [atMs, amount]) => (atMs <= Date.now() ? sum + amount : sum), 0n);
  const unbooked = live.unbooked - least(live.unbooked, bookedAhead);
  return {
    balance: formatDecimal(balance),
    held: formatDecimal(live.held),
    unbooked: formatDecimal(unbooked),
    unposted: formatDecimal(unposted),
    owed: formatDecimal(account.debt),
    creditLimit,
    spendable: formatDecimal(balance + unposted + parseDecimal(creditLimit) - unbooked - live.held),
  };
}

export async function listEntries(tx: Transaction, tenantId: string, query: PageQuery): Promise<Page<Entry>> {
  const rows = await tx.entry.findMany({
    where: { tenantId, seq: belowCursor(query.cursor) },
    orderBy: { seq: "desc" },
    take: query.limit + 1,
  });
  const entries = rows.map((row) => ({
    seq: Number(row.seq),
    kind: row.kind as Entry["kind"],
    debit: row.debit,
    credit: row.credit,
    amount: formatDecimal(row.amount),
    balanceAfter: formatDecimal(row.balanceAfter),
    grants: row.grantIds.map((id, index) => ({ id, amount: formatDecimal(row.moved[index]!) })),
    effectiveAt: row.effectiveAt.toISOString(),
    createdAt: row.createdAt.toISOString(),
  }));
  return toPage(entries, query.limit, (entry) => entry.seq);
}
