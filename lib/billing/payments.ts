import type { Change } from "@/lib/audit/change";
import type { Entry, Grant, PaymentInput, WriteOffInput } from "@/lib/contracts/billing";
import { tenantDocument } from "@/lib/contracts/documents";
import { DOLLARS } from "@/lib/core/amounts";
import { SluiceError } from "@/lib/core/errors";
import { parseDecimal } from "@/lib/core/money";
import type { Account } from "@/lib/ledger/account";
import { lockAccount, postEntries } from "@/lib/ledger/accounts";
import type { Transaction } from "@/lib/stores/postgres";
import { readEntry } from "./entries";
import { openGrant } from "./grants";

export function createPayment(
  tx: Transaction,
  tenantId: string,
  { amount, note }: PaymentInput,
  idempotencyKey?: string,
  at = new Date(),
): Promise<Change<Grant>> {
  const paid = parseDecimal(amount);
  const times = { startsMs: at.getTime(), expiresMs: null };
  return openGrant(tx, tenantId, { kind: "payment", amount: paid, paid, ...times, note, idempotencyKey });
}

interface Posting {
  /** Returns the number of the entry that it adds. */
  add: (account: Account) => bigint;
  /** Whether the entry that this key made before is the one that is asked for now. */
  isSame: (earlier: Entry) => boolean;
}

async function postOnce(
  tx: Transaction,
  tenantId: string,
  key: string | undefined,
  { add, isSame }: Posting,
): Promise<Change<Entry>> {
  // With the account locked, a racing request with the same key has either committed or not begun.
  const account = await lockAccount(tx, tenantId);
  const earlier = key ? await tx.entryKey.findFirst({ where: { tenantId, key } }) : null;
  const entrySeq = earlier?.entrySeq ?? add(account);
  await postEntries(tx, [account]);
  if (key && !earlier) await tx.entryKey.create({ data: { tenantId, key, entrySeq } });
  const result = await readEntry(tx, tenantId, entrySeq);
  if (earlier && !isSame(result)) {
    const message = `This Idempotency-Key already made entry ${entrySeq}, which differs from this one.`;
    throw new SluiceError("conflict", message, "idempotency-key");
  }
  return {
    result,
    subject: `tenants/${tenantId}/entries/${entrySeq}`,
    tenantId,
    before: earlier && result,
    after: result,
    documents: [tenantDocument(tenantId)],
  };
}

export function createWriteOff(
  tx: Transaction,
  tenantId: string,
  { amount, note }: WriteOffInput,
  idempotencyKey?: string,
): Promise<Change<Entry>> {
  return postOnce(tx, tenantId, idempotencyKey, {
    isSame: (earlier) => earlier.kind === "write_off" && earlier.amount === amount && earlier.note === note,
    add: (account) => {
      if (parseDecimal(amount) <= account.debt)
        return account.writeOff(parseDecimal(amount), Date.now(), note);
      const message = `amount must be at most what is owed, which is ${DOLLARS.exact(account.debt)}.`;
      throw new SluiceError("invalid_request", message, "amount");
    },
  });
}

export async function reverseGrant(
  tx: Transaction,
  { tenant: tenantId, grant: id }: { tenant: string; grant: string },
  note: string,
  idempotencyKey?: string,
): Promise<Change<Entry>> {
  const grant = await tx.grant.findFirst({ where: { tenantId, id } });
  if (!grant) throw new SluiceError("not_found", `Tenant ${tenantId} has no grant ${id}.`);
  // A later refund would take the same credit a second time.
  if (await tx.topUp.findFirst({ where: { tenantId, grantIds: { has: id }, paymentId: { not: null } } }))
    throw new SluiceError(
      "conflict",
      `Grant ${id} was paid for at Stripe. Refund it there, which takes it back.`,
    );
  return postOnce(tx, tenantId, idempotencyKey, {
    isSame: (earlier) => earlier.grants[0]?.id === id && earlier.note === note,
    add: (account) => {
      const left = account.leftOf(id);
      if (left > 0n && (grant.expiresAt?.getTime() ?? Infinity) > Date.now())
        return account.reverse(id, left, Date.now(), note);
      throw new SluiceError(
        "conflict",
        `Nothing is left of grant ${id}: it is spent, expired or taken back.`,
      );
    },
  });
}
