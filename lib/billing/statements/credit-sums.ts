import type { Movement, Pool } from "@/lib/contracts/reports";
import type { EntryKind } from "@/lib/core/entries";
import { least, toJson, type Nanos } from "@/lib/core/money";
import type { Transaction } from "@/lib/stores/postgres";
import { KINDS_IN_REPORTS } from "./kinds";

interface MovedGrant {
  id: string;
  amount: string;
  paid: string;
  /** Before this round. */
  remaining: string;
  opens: boolean;
}

/** What entries of one kind added to a grant or, without one, to balances. Amounts are nano-dollars. */
export interface CreditMove {
  month: string;
  kind: EntryKind;
  moved: string;
  grant: MovedGrant | null;
}

/** Movements are differences of this, so a grant that is used up leaves no trace of rounding. */
function worthOf(grant: MovedGrant, remaining: Nanos): Record<"paid" | "free", Nanos> {
  const paid = (remaining * BigInt(grant.paid)) / BigInt(grant.amount);
  return { paid, free: remaining - least(paid, remaining) };
}

export async function addCreditSums(tx: Transaction, moves: CreditMove[]): Promise<void> {
  const sums: { month: string; pool: Pool; movement: Movement; amount: Nanos }[] = [];
  const remainders = new Map<string, Nanos>();
  for (const { month, kind, moved, grant } of moves) {
    const movements = KINDS_IN_REPORTS[kind];
    // A balance is the remainders less the debt.
    sums.push({
      month,
      pool: "debt",
      movement: movements.debt,
      amount: grant ? BigInt(moved) : -BigInt(moved),
    });
    if (!grant) continue;
    const remaining = remainders.get(grant.id) ?? BigInt(grant.remaining);
    remainders.set(grant.id, remaining + BigInt(moved));
    const [before, after] = [worthOf(grant, remaining), worthOf(grant, remaining + BigInt(moved))];
    // A new grant is sold whole, and what of it went to the debt is used.
    const reached = grant.opens ? worthOf(grant, BigInt(grant.amount)) : after;
    for (const pool of ["paid", "free"] as const) {
      sums.push({ month, pool, movement: movements[pool], amount: reached[pool] - before[pool] });
      sums.push({ month, pool, movement: "used", amount: after[pool] - reached[pool] });
    }
  }
  await tx.$executeRaw`
    INSERT INTO credit_sums (month, pool, movement, amount)
    SELECT month, pool, movement, sum(amount)
    FROM json_to_recordset(${toJson(sums.filter(({ amount }) => amount !== 0n))}::json)
      AS part(month text, pool text, movement text, amount numeric)
    GROUP BY 1, 2, 3
    ON CONFLICT (month, pool, movement) DO UPDATE SET amount = credit_sums.amount + excluded.amount`;
  await tx.$executeRaw`
    INSERT INTO grant_sums (grant_id, remaining)
    SELECT key, value::bigint FROM json_each_text(${toJson(Object.fromEntries(remainders))}::json)
    ON CONFLICT (grant_id) DO UPDATE SET remaining = excluded.remaining`;
}
