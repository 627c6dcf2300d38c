import { hash } from "node:crypto";
import { requireTopUp, viewOf as topUpView } from "@/lib/billing/top-ups/rows";
import {
  evidence,
  EVIDENCE_LIMITS,
  type Evidence,
  type EvidenceGroup,
  type ItemisedCall,
} from "@/lib/contracts/case-evidence";
import type { CaseInput } from "@/lib/contracts/cases";
import { explanationQuery } from "@/lib/contracts/explain";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { formatDecimal, type Nanos } from "@/lib/core/money";
import { readAccounts } from "@/lib/ledger/accounts";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { getCall } from "@/lib/usage/calls";
import { INPUT_TOKENS, OUTPUT_TOKENS } from "@/lib/usage/rollup-sql";
import { requireCalls } from "@/lib/ledger/adjustments";
import { explainPeriod } from "../explain/period";
import { callSetOf, callsOf, notBooked, type Matter } from "./calls";
import { requireCase } from "./rows";

interface Frozen {
  matter: Matter;
  evidence: Evidence;
  json: string;
  digest: string;
}

interface Found extends Pick<Evidence, "topUp"> {
  matter: Matter;
}

interface SumsRow {
  model: string | null;
  key: string | null;
  calls: number;
  estimatedCalls: number;
  inputTokens: number;
  outputTokens: number;
  charge: Nanos;
}

const NOTHING = { callIds: [], from: null, to: null, topUpId: null };

async function findCalls(tx: Transaction, tenantId: string, callIds: string[]): Promise<Found> {
  await requireCalls(tx, { ids: callIds });
  const booked = await tx.call.findMany({ where: { tenantId, id: { in: callIds } }, select: { id: true } });
  const known = new Set(booked.map(({ id }) => id));
  const missing = callIds.find((id) => !known.has(id));
  if (missing) throw notBooked(missing, "calls");
  return { matter: { ...NOTHING, tenantId, callIds }, topUp: null };
}

function findPeriod(tenantId: string, period: NonNullable<CaseInput["period"]>, nowMs: number): Found {
  // Or the case would come to cover calls that its evidence knows nothing of.
  const [from, to] = [new Date(period.from), new Date(Math.min(Date.parse(period.to), nowMs))];
  if (from >= to) throw invalidField("period", "must begin in the past");
  return { matter: { ...NOTHING, tenantId, from, to }, topUp: null };
}

async function findTopUp(tx: Transaction, tenantId: string, topUpId: string): Promise<Found> {
  const row = await requireTopUp(tx, topUpId, tenantId);
  const [account] = await readAccounts(tx, [tenantId]);
  // No entry covers calls of two quarter-hours.
  const [{ used, ...span }] = await tx.$queryRaw<[{ used: Nanos; from: Date | null; to: Date | null }]>`
    SELECT coalesce(-sum(by), 0)::bigint AS used,
      min(effective_at) - interval '15 minutes' AS "from", max(effective_at) + interval '15 minutes' AS "to"
    FROM entries, unnest(grant_ids, moved) AS move(id, by)
    WHERE tenant_id = ${tenantId} AND seq > (SELECT min(entry_seq) FROM grants WHERE id = ANY (${row.grantIds}::text[]))
      AND kind = 'charge' AND grant_ids && ${row.grantIds}::text[] AND id = ANY (${row.grantIds}::text[])`;
  const remaining = row.grantIds.reduce((sum, id) => sum + account!.leftOf(id), 0n);
  return {
    matter: { ...NOTHING, ...span, tenantId, topUpId },
    topUp: { ...topUpView(row), used: formatDecimal(used), remaining: formatDecimal(remaining) },
  };
}

function find(tx: Transaction, tenantId: string, input: CaseInput, nowMs: number): Found | Promise<Found> {
  const { calls, period, topUp } = input;
  if ([calls, period, topUp].filter(Boolean).length !== 1)
    throw new SluiceError("invalid_request", "Give exactly one of calls, period and topUp.", "calls");
  if (calls) return findCalls(tx, tenantId, calls);
  return period ? findPeriod(tenantId, period, nowMs) : findTopUp(tx, tenantId, topUp!);
}

/** In one pass over the calls, so that the groups and the total cannot disagree. */
async function sumUp(
  tx: Transaction,
  matter: Matter,
): Promise<Omit<Evidence, "frozenAt" | "explanation" | "dearestCalls" | "topUp">> {
  const rows = await tx.$queryRaw<SumsRow[]>`
    WITH pairs AS (
      SELECT model, key_id, count(*) AS calls, count(*) FILTER (WHERE estimated) AS estimated,
        sum(${INPUT_TOKENS}) AS input, sum(${OUTPUT_TOKENS}) AS output, sum(charge) AS charge
      FROM calls WHERE ${callsOf(matter)} GROUP BY 1, 2),
    sums AS (
      SELECT model, key_id, coalesce(sum(calls), 0)::int AS calls, coalesce(sum(estimated), 0)::int AS "estimatedCalls",
        coalesce(sum(input), 0)::float8 AS "inputTokens", coalesce(sum(output), 0)::float8 AS "outputTokens",
        coalesce(sum(charge), 0)::bigint AS charge,
        row_number() OVER (PARTITION BY grouping(model, key_id) ORDER BY sum(charge) DESC, model, key_id) AS place
      FROM pairs GROUP BY GROUPING SETS ((), (model), (key_id)))
    SELECT sums.*, coalesce(keys.name, key_id) AS key FROM sums LEFT JOIN keys ON keys.id = key_id
    WHERE place <= ${EVIDENCE_LIMITS.groups} ORDER BY place`;
  const by = (name: "model" | "key"): EvidenceGroup[] =>
    rows.flatMap((row) =>
      row[name] === null ? [] : { ...row, name: row[name], charge: formatDecimal(row.charge) },
    );
  const total = rows.find(({ model, key }) => model === null && key === null)!;
  return { ...total, charge: formatDecimal(total.charge), byModel: by("model"), byKey: by("key") };
}

async function itemise(id: string, tenantId: string): Promise<ItemisedCall> {
  const { itemisation, ...call } = await getCall(id, tenantId);
  return {
    ...call,
    lines: itemisation.lines.slice(0, EVIDENCE_LIMITS.lines).map((line) => ({ ...line, ...line.charge })),
    // `matches` also compares our cost, which is not the tenant's matter.
    agrees: itemisation.matches === null ? null : itemisation.charge === (call.observedCharge ?? call.charge),
  };
}

/** What the books say of a matter now. It reads on connections of its own, so it holds no lock. */
export async function freezeEvidence(tenantId: string, input: CaseInput, nowMs: number): Promise<Frozen> {
  const { matter, topUp, sums, dearest } = await withTenant(tenantId, async (tx) => {
    await requireTenant(tx, tenantId);
    const found = await find(tx, tenantId, input, nowMs);
    await requireCalls(tx, callSetOf(found.matter));
    const dearest = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM calls WHERE ${callsOf(found.matter)} ORDER BY charge DESC, id LIMIT ${EVIDENCE_LIMITS.calls}`;
    return { ...found, dearest, sums: await sumUp(tx, found.matter) };
  });
  if (input.period && sums.calls === 0)
    throw new SluiceError("invalid_request", "No call of that period is booked.", "period");
  const explained = input.period && (await explainPeriod(tenantId, explanationQuery.parse(input.period)));
  const dearestCalls: ItemisedCall[] = [];
  for (const { id } of dearest) dearestCalls.push(await itemise(id, tenantId));
  // Parsing drops every field that the schema does not name, and puts the rest in the order that they are served in.
  const frozen = evidence.parse({
    frozenAt: new Date(nowMs).toISOString(),
    ...sums,
    explanation: explained?.summary ?? null,
    dearestCalls,
    topUp,
  });
  const json = JSON.stringify(frozen);
  if (Buffer.byteLength(json) > EVIDENCE_LIMITS.bytes)
    throw new SluiceError("too_large", "The evidence would be too large. Dispute fewer calls.");
  return { matter, evidence: frozen, json, digest: hash("sha256", json) };
}

export async function readEvidence(tx: Transaction, caseId: string): Promise<Evidence> {
  const { digest } = await requireCase(tx, caseId);
  const { json } = await tx.caseEvidence.findUniqueOrThrow({ where: { caseId } });
  if (hash("sha256", json) !== digest)
    throw new SluiceError(
      "conflict",
      `The evidence of ${caseId} was edited in the database: its digest differs.`,
    );
  return JSON.parse(json) as Evidence;
}
