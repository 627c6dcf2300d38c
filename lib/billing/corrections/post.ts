import { notify } from "@/lib/alerts/notify";
import { readTenantsMoney } from "@/lib/catalog/preferences";
import { tenantDocument } from "@/lib/contracts/documents";
import { timeOfCall } from "@/lib/core/ids";
import { formatDecimal } from "@/lib/core/money";
import type { Account } from "@/lib/ledger/account";
import { lockAccount, postEntries, readAccounts } from "@/lib/ledger/accounts";
import { giveBack, wordsFor } from "@/lib/ledger/give-back";
import type { Source } from "@/lib/ledger/parts";
import { isClearedSince, readSources } from "@/lib/ledger/sources";
import { recordChange } from "@/lib/publishing/commit";
import {
  Prisma,
  type Correction as CorrectionRow,
  type CorrectionEffect,
} from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { isRefundedSince } from "./stale";

const PARTS_PER_READ = 20;

/** The first of a tenant's entries, and what to tell it of them. */
interface Posted {
  entry: bigint;
  words: string;
}

/** What had paid for its overcharged calls. One that has just been retired counts as still owed. */
async function sourcesOf({ correctionId, tenantId }: CorrectionEffect, account: Account): Promise<Source[]> {
  const sources: Source[] = [];
  for (let after: string | undefined; ;) {
    const parts = await db().correctionPart.findMany({
      where: { correctionId, tenantId, firstCall: { gt: after } },
      select: { firstCall: true, lastCall: true },
      orderBy: { firstCall: "asc" },
      take: PARTS_PER_READ,
    });
    if (parts.length === 0) return sources;
    const [first, last] = [parts[0]!.firstCall, parts.at(-1)!.lastCall];
    const span = { fromMs: timeOfCall(first), toMs: timeOfCall(last) + 1 };
    const given = Prisma.sql`
      SELECT id, entry_seq, charge, -amount AS amount
      FROM correction_parts, unnest(call_ids, amounts) AS changed(id, amount)
        LEFT JOIN LATERAL (SELECT entry_seq, charge FROM calls WHERE id = changed.id OFFSET 0) AS call ON true
      WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId}
        AND first_call BETWEEN ${first}::uuid AND ${last}::uuid AND amount < 0`;
    sources.push(...(await readSources(db(), account, span, given)));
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

async function tell(
  tx: Transaction,
  effect: CorrectionEffect,
  { entry, words }: Posted,
  note: string,
): Promise<void> {
  const { correctionId, tenantId, difference } = effect;
  const facts = { correction: correctionId, entry: Number(entry), difference: formatDecimal(difference) };
  await notify(tx, {
    kind: "correction",
    audience: "tenant",
    tenantId,
    key: correctionId,
    title:
      difference < 0n ? "A price correction was credited to you" : "A price correction was charged to you",
    text: `${note} ${words}`,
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

async function credit(
  tx: Transaction,
  account: Account,
  { correctionId: source, tenantId, difference }: CorrectionEffect,
  { note, sources }: { note: string; sources: Source[] },
  atMs: number,
): Promise<Posted> {
  const changes = Prisma.sql`SELECT call_ids, amounts FROM correction_parts WHERE correction_id = ${source} AND tenant_id = ${tenantId}`;
  const giving = { kind: "correction", source, note, amount: -difference, sources, changes } as const;
  const parts = await giveBack(tx, account, giving, atMs);
  const entries = parts.map(({ seq }) => `#${seq}`).join(", ");
  const place = `The difference is ${parts.length > 1 ? "entries" : "entry"} ${entries} in your ledger.`;
  return { entry: parts[0]!.seq, words: `${place} ${wordsFor(parts, await readTenantsMoney(tx))}` };
}

async function charge(
  tx: Transaction,
  account: Account,
  { correctionId, tenantId, difference }: CorrectionEffect,
  note: string,
  atMs: number,
): Promise<Posted> {
  const entry = account.chargeCorrection(difference, atMs, note);
  await postEntries(tx, [account], new Date(atMs));
  await tx.$executeRaw`
    INSERT INTO adjustments (tenant_id, entry_seq, kind, source, first_call, last_call, call_ids, amounts)
    SELECT tenant_id, ${entry}::bigint, 'correction_charge', correction_id, first_call, last_call, call_ids, amounts
    FROM correction_parts WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId}`;
  return { entry, words: `The difference is entry #${entry} in your ledger.` };
}

/**
 * Posts one tenant's net difference, or leaves it due for another try. Booking waits for the account's lock, so all that
 * takes long is done first: under the lock, the previewed rows are only added up and copied.
 */
export async function postEffect(row: CorrectionRow, effect: CorrectionEffect, atMs: number): Promise<void> {
  const { correctionId, tenantId, difference } = effect;
  const [seen] = await readAccounts(db(), [tenantId]);
  const sources = difference < 0n ? await sourcesOf(effect, seen!) : undefined;
  const note = noteOf(row, effect);
  await db().$transaction(async (tx) => {
    const due = await tx.$executeRaw`
      SELECT FROM correction_effects WHERE correction_id = ${correctionId} AND tenant_id = ${tenantId} AND outcome = 'due' FOR UPDATE`;
    if (due === 0) return;
    const account = await lockAccount(tx, tenantId);
    if (sources && (await isClearedSince(tx, seen!))) return;
    const where = { correctionId, tenantId };
    if (await isRefundedSince(tx, row, tenantId)) {
      await tx.correctionEffect.updateMany({ where, data: { outcome: "stale" } });
      return;
    }
    const posted = sources
      ? await credit(tx, account, effect, { note, sources }, atMs)
      : await charge(tx, account, effect, note, atMs);
    await tx.correctionEffect.updateMany({ where, data: { outcome: "posted", entrySeq: posted.entry } });
    await tell(tx, effect, posted, note);
  });
}
