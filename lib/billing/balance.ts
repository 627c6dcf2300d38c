import type { Redis } from "ioredis";
import { readHeldCalls } from "@/lib/admission/backlog";
import { readTenantState } from "@/lib/admission/state";
import { MOST_HOLDS_LISTED, type Holds, type TenantBalance } from "@/lib/contracts/billing";
import { messageOf, SluiceError } from "@/lib/core/errors";
import { timeOfCall } from "@/lib/core/ids";
import { log } from "@/lib/core/log";
import { formatDecimal, least, parseDecimal } from "@/lib/core/money";
import { readAccounts } from "@/lib/ledger/accounts";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { getTenant, requireTenant } from "@/lib/tenants/tenants";

async function fromRedis<T>(read: (store: Redis) => Promise<T>): Promise<T> {
  return read(await redis()).catch((error: unknown) => {
    log.warn({ cause: messageOf(error) }, "A tenant's holds could not be read");
    throw new SluiceError("unavailable", "Redis is away, so what is held is unknown. Try again shortly.");
  });
}

export async function getBalance(tenantId: string): Promise<TenantBalance> {
  const { creditLimit } = (await getTenant(tenantId)).terms;
  // Redis first, so that Postgres has all that Redis calls booked, and perhaps more.
  const live = await fromRedis((store) => readTenantState(store, tenantId));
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
  const { month } = account;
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
    renewal: month?.amount
      ? { at: new Date(month.renewsMs).toISOString(), amount: formatDecimal(month.amount) }
      : null,
  };
}

export async function listHolds(tenantId: string): Promise<Holds> {
  await requireTenant(reportsDb(), tenantId);
  // Holds are kept by gateway, so all tenants' are read, but only when this one has any.
  const held = await fromRedis(async (store) =>
    (await readTenantState(store, tenantId)).held > 0n ? readHeldCalls(store, tenantId) : [],
  );
  const own = held.filter((call) => call.hold !== "0");
  // A hold that is changing hands is in two places.
  const calls = [...new Map(own.map((call) => [call.id, call])).values()].sort((a, b) =>
    a.id < b.id ? -1 : 1,
  );
  return {
    items: calls.slice(0, MOST_HOLDS_LISTED).map(({ id, model, keyId, provider, hold }) => ({
      id,
      startedAt: new Date(timeOfCall(id)).toISOString(),
      model,
      key: keyId,
      provider,
      hold: formatDecimal(BigInt(hold)),
    })),
    count: calls.length,
    held: formatDecimal(calls.reduce((sum, { hold }) => sum + BigInt(hold), 0n)),
  };
}
