import type { Change } from "@/lib/audit/change";
import { readPreferences, readTenantsMoney } from "@/lib/catalog/preferences";
import { tenantDocument } from "@/lib/contracts/documents";
import type { Refund, RefundInput, StandingView } from "@/lib/contracts/refunds";
import { DOLLARS } from "@/lib/core/amounts";
import { SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { parseDecimal, type Nanos } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { lockAccount } from "@/lib/ledger/accounts";
import { readStanding, type CallSet } from "@/lib/ledger/adjustments";
import { wordsFor } from "@/lib/ledger/give-back";
import { refundCharges } from "@/lib/ledger/refunds";
import type { Prisma, Refund as RefundRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";
import { callSetOf, standingView } from "./calls";
import { inStatus, tell } from "./cases";
import {
  lockCase,
  pendingIn,
  refundedIn,
  refundView,
  requireCase,
  subjectOf,
  type CaseRow,
  type Party,
} from "./rows";

function refundableCalls(row: CaseRow): CallSet {
  if (row.kind !== "top_up") return callSetOf(row);
  throw new SluiceError(
    "conflict",
    "A top-up is not refunded as credit. Refund its payment at Stripe, and Sluice takes the credit back.",
  );
}

export async function readCaseStanding(tx: Transaction, id: string): Promise<StandingView> {
  const row = await requireCase(tx, id);
  return standingView(await readStanding(tx, row.tenantId, refundableCalls(row)));
}

async function requireStanding(tx: Transaction, row: CaseRow, amount: Nanos): Promise<void> {
  const { charged, standing } = await readStanding(tx, row.tenantId, refundableCalls(row));
  if (amount <= standing) return;
  const why =
    standing === charged
      ? "what these calls were charged"
      : `what still stands of ${DOLLARS.exact(charged)} after refunds in any case and corrections`;
  throw new SluiceError("conflict", `amount must be at most ${DOLLARS.exact(standing)}, ${why}.`, "amount");
}

/** Returns the number of its first entry. */
async function post(tx: Transaction, row: CaseRow, id: string, amount: Nanos, atMs: number): Promise<bigint> {
  const account = await lockAccount(tx, row.tenantId);
  await requireStanding(tx, row, amount);
  const refunding = { source: row.id, note: `Refund in ${row.id}`, calls: callSetOf(row), amount };
  const parts = await refundCharges(tx, account, refunding, atMs);
  const money = await readTenantsMoney(tx);
  const text = wordsFor(parts, money);
  await tell(tx, "tenant", row, { key: id, title: `Refund of ${money.exact(amount)}`, text });
  return parts[0]!.seq;
}

/** Counted over the case, and over the tenant's last day, so that neither smaller refunds nor more cases avoid it. */
async function needsApproval(tx: Transaction, row: CaseRow, amount: Nanos, nowMs: number): Promise<boolean> {
  const most = parseDecimal((await readPreferences(tx, "refund-rules")).approvalAbove);
  const { _sum: lately } = await tx.refund.aggregate({
    where: {
      tenantId: row.tenantId,
      status: "posted",
      decidedBy: null,
      createdAt: { gt: new Date(nowMs - DAY_MS) },
    },
    _sum: { amount: true },
  });
  return refundedIn(row) + amount > most || (lately.amount ?? 0n) + amount > most;
}

function changeOf(row: CaseRow, before: RefundRow | null, after: RefundRow): Change<Refund> {
  const result = refundView(after);
  return {
    result,
    subject: `${subjectOf(row)}/refunds/${after.id}`,
    tenantId: row.tenantId,
    before: before && refundView(before),
    after: result,
    // The booked balance is published with the tenant's document.
    documents: after.status === "posted" ? [tenantDocument(row.tenantId)] : [],
  };
}

export async function requestRefund(
  tx: Transaction,
  caseId: string,
  party: Party,
  input: RefundInput & { idempotencyKey?: string },
  nowMs: number = Date.now(),
): Promise<Change<Refund>> {
  const row = await lockCase(tx, caseId);
  const { tenantId } = row;
  const { reason, idempotencyKey } = input;
  const amount = parseDecimal(input.amount);
  const earlier = idempotencyKey && (await tx.refund.findFirst({ where: { tenantId, idempotencyKey } }));
  if (earlier) {
    if (earlier.caseId === caseId && earlier.amount === amount && earlier.reason === reason)
      return changeOf(row, earlier, earlier);
    const message = `This Idempotency-Key already made ${earlier.id}, with another case, amount or reason.`;
    throw new SluiceError("conflict", message, "idempotency-key");
  }
  if (pendingIn(row))
    throw new SluiceError(
      "conflict",
      "Another refund of this case waits for a second person. Decide that first.",
    );

  const id = newId("refund");
  const requester = { requestedBy: party.actor, requesterId: party.person?.id };
  const asked = { id, caseId, tenantId, amount, reason, idempotencyKey, ...requester };
  if (!(await needsApproval(tx, row, amount, nowMs))) {
    const entrySeq = await post(tx, row, id, amount, nowMs);
    return changeOf(row, null, await tx.refund.create({ data: { ...asked, status: "posted", entrySeq } }));
  }
  await requireStanding(tx, row, amount);
  if (row.status === "resolved") await tx.case.update({ where: { id: caseId }, data: inStatus("open", row) });
  const title = `A refund of ${DOLLARS.exact(amount)} waits for a second person`;
  await tell(tx, "operator", row, { key: `${id} pending`, title, text: reason });
  return changeOf(row, null, await tx.refund.create({ data: { ...asked, status: "pending" } }));
}

/** Gives the same decision again without doing anything. */
async function decide(
  tx: Transaction,
  { case: caseId, refund: id }: RefundName,
  party: Party,
  status: "posted" | "declined",
  carryOut: (row: CaseRow, refund: RefundRow) => Promise<Prisma.RefundUpdateInput>,
): Promise<Change<Refund>> {
  const row = await lockCase(tx, caseId);
  const refund = row.refunds.find((each) => each.id === id);
  if (!refund) throw new SluiceError("not_found", `Case ${caseId} has no refund ${id}.`);
  if (refund.status === status) return changeOf(row, refund, refund);
  if (refund.status !== "pending")
    throw new SluiceError("conflict", `This refund is ${refund.status} already.`);
  const data = { status, decidedBy: party.actor, decidedAt: new Date(), ...(await carryOut(row, refund)) };
  return changeOf(row, refund, await tx.refund.update({ where: { id }, data }));
}

type RefundName = Record<"case" | "refund", string>;

export function approveRefund(
  tx: Transaction,
  name: RefundName,
  party: Party,
  nowMs: number = Date.now(),
): Promise<Change<Refund>> {
  return decide(tx, name, party, "posted", async (row, { id, amount, requesterId }) => {
    if (!party.person)
      throw new SluiceError(
        "forbidden",
        "A person must approve it: whoever asked for it may hold SLUICE_ADMIN_TOKEN.",
      );
    if (party.person.id === requesterId)
      throw new SluiceError("forbidden", "You asked for this refund, so someone else must approve it.");
    return { entrySeq: await post(tx, row, id, amount, nowMs), decidedAt: new Date(nowMs) };
  });
}

export function declineRefund(
  tx: Transaction,
  name: RefundName,
  party: Party,
  reason: string,
): Promise<Change<Refund>> {
  return decide(tx, name, party, "declined", async (row, { id, amount }) => {
    const title = `A refund of ${DOLLARS.exact(amount)} was declined`;
    await tell(tx, "operator", row, { key: `${id} declined`, title, text: reason });
    return { decision: reason };
  });
}
