import { notify } from "@/lib/alerts/notify";
import { tenantDocument } from "@/lib/contracts/documents";
import { timeOfCall } from "@/lib/core/ids";
import { divideHalfUp, formatDecimal, least, type Nanos } from "@/lib/core/money";
import { lockAccount, postEntries, readAccounts } from "@/lib/ledger/accounts";
import { sourcesOfGiven } from "@/lib/ledger/sources";
import { recordChange } from "@/lib/publishing/commit";
import type { Correction as CorrectionRow, CorrectionEffect } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { isRefundedSince } from "./stale";

const PARTS_PER_READ = 20;

/** How much of a credit is paid credit: the same share as of what its overcharged calls drew. */
async function paidOf({ correctionId, tenantId, difference }: CorrectionEffect): Promise<Nanos> {
  const [account] = await readAccounts(db(), [tenantId]);
  const sums = { given: 0n, paid: 0n };
  for (let after: string | undefined; ;) {
    const parts = await db().correctionPart.findMany({
      where: { correctionId, tenantId, firstCall: { gt: after } },
      select: { firstCall: true, lastCall: true },
      orderBy: { firstCall: "asc" },
      take: PARTS_PER_READ,
    });
    // With no parts at all, another worker has posted it and swept up.
    if (parts.length === 0)
      return sums.given && least(-difference, divideHalfUp(-difference * sums.paid, sums.given));
    const [first, last] = [parts[0]!.firstCall, parts.at(-1)!.lastCall];
    const span = { fromMs: timeOfCall(first), toMs: timeOfCall(last) + 1 };
    const [{ given, paid }] = await db().$queryRaw<[typeof sums]>`
      WITH given AS MATERIALIZED (
        SELECT id, entry_seq, charge, -amount AS amount
        FROM correction_parts, unnest(call_ids, amounts) AS changed(id, amount),
          LATERAL (SELECT entry_seq, charge FROM calls WHERE id = changed.id OFFSET 0) AS call
        WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId}
          AND first_call BETWEEN ${first}::uuid AND ${last}::uuid AND amount < 0)
      SELECT coalesce(sum(amount), 0)::bigint AS given,
        (SELECT round(coalesce(sum(paid), 0))::bigint FROM (${sourcesOfGiven(account!, span)}) AS sources) AS paid
      FROM given`;
    sums.given += given;
    sums.paid += paid;
    after = last;
  }
}

function noteOf(
  { modelId, startsAt, endsAt, note }: CorrectionRow,
  { changed, difference }: CorrectionEffect,
): string {
  const minute = (time: Date): string => time.toISOString().slice(0, 16).replace("T", " ");
  const calls = changed === 1n ? "1 call" : `${changed.toLocaleString("en-US")} calls`;
  const span = `from ${minute(startsAt)} to ${minute(endsAt)} UTC`;
  return `We charged too ${difference < 0n ? "much" : "little"} for ${calls} to ${modelId} ${span}. ${note}`;
}

async function tell(tx: Transaction, effect: CorrectionEffect, entry: number, note: string): Promise<void> {
  const { correctionId, tenantId, difference } = effect;
  const facts = { correction: correctionId, entry, difference: formatDecimal(difference) };
  await notify(tx, {
    kind: "correction",
    audience: "tenant",
    tenantId,
    key: correctionId,
    title:
      difference < 0n ? "A price correction was credited to you" : "A price correction was charged to you",
    text: `${note} The difference is entry #${entry} in your ledger.`,
    path: "/ledger",
    facts,
  });
  await recordChange(
    tx,
    { actor: "system", action: "correction.entry" },
    {
      result: null,
      subject: `corrections/${correctionId}`,
      tenantId,
      before: null,
      after: facts,
      documents: [tenantDocument(tenantId)],
    },
  );
}

/**
 * Posts one tenant's entry, for its net difference. Booking waits for the account's lock, so all that takes
 * long is done first: under the lock, the previewed rows are only copied.
 */
export async function postEffect(row: CorrectionRow, effect: CorrectionEffect, atMs: number): Promise<void> {
  const { correctionId, tenantId, difference } = effect;
  const paid = difference < 0n ? await paidOf(effect) : 0n;
  const note = noteOf(row, effect);
  await db().$transaction(async (tx) => {
    const where = { correctionId, tenantId };
    const claimed = await tx.correctionEffect.updateMany({
      where: { ...where, outcome: "due" },
      data: { outcome: "posted" },
    });
    if (claimed.count === 0) return;
    const account = await lockAccount(tx, tenantId);
    if (await isRefundedSince(tx, row, tenantId)) {
      await tx.correctionEffect.updateMany({ where, data: { outcome: "stale" } });
      return;
    }
    const [kind, entrySeq] =
      difference < 0n
        ? ["correction_credit", account.creditCorrection(-difference, paid, atMs, note)]
        : ["correction_charge", account.chargeCorrection(difference, atMs, note)];
    await postEntries(tx, [account], new Date(atMs));
    await tx.$executeRaw`
      WITH noted AS (
        UPDATE correction_effects SET entry_seq = ${entrySeq} WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId})
      INSERT INTO adjustments (tenant_id, entry_seq, kind, source, first_call, last_call, call_ids, amounts)
      SELECT tenant_id, ${entrySeq}::bigint, ${kind}, correction_id, first_call, last_call, call_ids, amounts
      FROM correction_parts WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId}`;
    await tell(tx, effect, Number(entrySeq), note);
  });
}
