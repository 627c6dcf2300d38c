import type { SentBatch } from "./batches";
import type { Seen } from "./client";
import type { Installation } from "./installation";
import { findLeftovers } from "./leftovers";
import { chargeFor } from "./providers";
import { dollars, nanosOf, sum, type Allowance, type Tenant } from "./tenants";

export interface Problem {
  kind: string;
  text: string;
}

export interface Span {
  fault: string;
  from: number;
  to: number;
}

/** All that was seen from outside. */
interface Observed {
  seen: Seen[];
  batches: SentBatch[];
  served: Map<string, number[]>;
  tenants: Tenant[];
  spans: Span[];
}

interface Row {
  id: string;
  tenant: string;
  mark: string | null;
  status: string;
  estimated: boolean;
  hit: boolean;
  output: number;
  charge: bigint;
  /** When its work began, once it is known whose call it is. */
  at?: number;
}

type Verdict = [kind: string, text: string] | undefined;

const HIT_PERCENT = 10n;
const BATCH_API_PERCENT = 50n;

const problem = (kind: string, text: string): Problem[] => [{ kind, text }];
const chargeOf = (rows: Row[]) => sum(rows.map((row) => row.charge));
const dueFor = (seen: Seen, hit: boolean) => (chargeFor(seen) * (hit ? HIT_PERCENT : 100n)) / 100n;

function describe(seen: Seen, spans: Span[]) {
  const { mark, callId = "no id", tenant, endpoint, model, outcome } = seen;
  const during = spans.find(({ from, to }) => seen.endAt! >= from && seen.startAt <= to)?.fault;
  const manner = `${seen.stream ? "streamed" : "whole"}${seen.background ? " in the background" : ""}`;
  return `${mark} (${callId}, ${tenant.id}, ${endpoint} to ${model}, ${manner}, ${outcome}, during ${during ?? "no fault"})`;
}

function checkCharge(seen: Seen, rows: Row[], timesServed: number): Verdict {
  const charged = rows.filter((row) => row.charge !== 0n);
  const [row] = charged;
  const due = dueFor(seen, seen.cache ? seen.cache === "hit" : Boolean(seen.topic && row?.hit));
  if (charged.length > 1) return ["doubled charge", `is charged ${charged.length} times`];
  if (timesServed > 1) return ["served twice", `was served ${timesServed} times`];
  if (row && timesServed === 0) return ["charge for nothing", "is charged, and no provider served it"];
  if (!row && seen.outcome === "delivered") return ["missing charge", `is not charged its ${dollars(due)}`];
  if (!row) {
    const excused = timesServed === 0 || seen.gateway.endedBy === "SIGKILL";
    return excused ? undefined : ["unpaid work", "was served and is not charged, though its gateway lived"];
  }
  if (row.tenant !== seen.tenant.id) return ["wrong charge", `is charged to ${row.tenant}`];
  const fits =
    seen.model === "breaks-off" ? row.estimated && row.charge < due : !row.estimated && row.charge === due;
  if (!fits) return ["wrong charge", `is charged ${dollars(row.charge)}, and the whole is ${dollars(due)}`];
  if (seen.statedCharge && nanosOf(seen.statedCharge) !== due)
    return ["wrong charge", `was told ${seen.statedCharge}, and not ${dollars(due)}`];
}

/** Faults may make Sluice unavailable, but never make it misjudge a key or a balance. */
function checkAnswer(seen: Seen, timesServed: number, spans: Span[]): Verdict {
  const { key, tenant, outcome, startAt, endAt } = seen;
  if (timesServed > 0 && startAt > (key.revokedAt ?? Infinity)) return ["revoked key", "was served"];
  const keyIsGood = startAt > (key.goodAt ?? Infinity) && endAt! < (key.retiredAt ?? Infinity);
  const failsOver = seen.model === "fails-over" && ["500", "502"].includes(outcome!);
  const due =
    // When its next attempt is refused, a call gets the error of the last.
    (failsOver && (!keyIsGood || tenant.id !== "rich")) ||
    ["delivered", "left"].includes(outcome!) ||
    (outcome === "401" && !keyIsGood) ||
    (["402", "429"].includes(outcome!) && tenant.id !== "rich") ||
    (outcome === "error frame" && seen.model === "breaks-off");
  if (due) return;
  if (outcome!.startsWith("4") || (outcome === "500" && !failsOver)) return ["wrong refusal", "was refused"];
  if (spans.some(({ fault, from, to }) => fault === "rolling-restart" && startAt >= from && endAt! <= to))
    return ["dropped call", "failed in a rolling restart"];
}

/** At no moment may the calls that providers have begun come to more than had been allowed by then. */
function checkSpending(kind: string, tenant: Tenant, allowed: Allowance[], spent: Allowance[]) {
  let total = 0n;
  for (const { at, nanos } of spent.toSorted((a, b) => a.at - b.at)) {
    total += nanos;
    const most = sum(allowed.filter((step) => step.at <= at).map((step) => step.nanos));
    if (total > most) return problem(kind, `${tenant.id} had spent ${dollars(total)} of ${dollars(most)}`);
  }
  return [];
}

async function checkTenant(sluice: Installation, tenant: Tenant, rows: Row[]) {
  const spent = rows.map((row) => ({ at: row.at ?? Infinity, nanos: row.charge }));
  const due = sum(tenant.grants.map((grant) => grant.nanos)) - chargeOf(rows);
  const { balance } = (await sluice.admin("GET", `/tenants/${tenant.id}/balance`)).body;
  return [
    ...checkSpending("overspent balance", tenant, tenant.grants, spent),
    ...(tenant.budget.length > 0 ? checkSpending("overspent budget", tenant, tenant.budget, spent) : []),
    ...(nanosOf(balance) === due
      ? []
      : problem("wrong balance", `${tenant.id} has ${balance}, not ${dollars(due)}`)),
  ];
}

function checkCall(seen: Seen, rows: Row[], { served, spans }: Observed) {
  const times = served.get(seen.topic ?? seen.mark) ?? [];
  for (const row of rows) row.at = seen.topic ? seen.endAt : times[0];
  // Providers cannot tell the calls on one topic apart, so `checkTopics` counts those.
  const answered = seen.outcome === "delivered" || chargeOf(rows) > 0n;
  const timesServed = seen.topic ? Number(answered && times.length > 0) : times.length;
  return [checkCharge(seen, rows, timesServed), checkAnswer(seen, timesServed, spans)].flatMap((found) =>
    found ? problem(found[0], `${describe(seen, spans)} ${found[1]}`) : [],
  );
}

function checkTopics(rows: Row[], { seen, served }: Observed) {
  return [...new Set(seen.flatMap(({ topic }) => topic ?? []))].flatMap((topic) => {
    const marks = new Set(seen.filter((each) => each.topic === topic).map(({ mark }) => mark));
    const charged = rows.filter((row) => marks.has(row.mark!) && !row.hit && row.charge > 0n).length;
    const times = served.get(topic)?.length ?? 0;
    return charged > times
      ? problem("charge for nothing", `${topic} was served ${times} times, and charged ${charged}`)
      : [];
  });
}

/** A line may be run again after a fault, but it has one answer and one charge. */
function checkBatch(
  { tag, tenant, model, lines, accepted, results }: SentBatch,
  rows: Row[],
  { served }: Observed,
) {
  if (!results) return accepted ? problem("lost batch", `${tag} was accepted, and is not listed`) : [];
  return lines.flatMap((line) => {
    const name = `${line.mark} of ${tag} (${tenant.id})`;
    const answers = results.filter(({ mark }) => mark === line.mark).map(({ type }) => type);
    const charged = rows.filter((row) => row.output === line.outputTokens && row.charge !== 0n);
    const due = (chargeFor(line) * (model === "anthropic" ? BATCH_API_PERCENT : 100n)) / 100n;
    for (const row of charged) row.at = served.get(line.mark)?.at(-1) ?? Infinity;
    if (answers.join() !== "succeeded") return problem("unanswered line", `${name} has [${answers}]`);
    if (!served.has(line.mark)) return problem("charge for nothing", `no provider served ${name}`);
    if (charged.length !== 1)
      return problem(
        charged.length ? "doubled charge" : "missing charge",
        `${name} is charged ${charged.length} times`,
      );
    if (chargeOf(charged) === due && charged[0].tenant === tenant.id) return [];
    return problem("wrong charge", `${name} is charged ${dollars(chargeOf(charged))}, not ${dollars(due)}`);
  });
}

async function readCalls({ pg }: Installation): Promise<Row[]> {
  const { rows } = await pg.query(`
    SELECT id, tenant_id AS tenant, tags[1] AS mark, status, estimated, 'cache_hit' = ANY (flags) AS hit, output, charge
    FROM calls`);
  return rows.map((row) => ({ ...row, charge: BigInt(row.charge) }));
}

/** For an installation that has come to rest. */
export async function check(sluice: Installation, observed: Observed) {
  const rows = await readCalls(sluice);
  const problems = (await findLeftovers(sluice)).flatMap((text) => problem("left over", text));
  problems.push(...checkTopics(rows, observed));
  let uncharged = 0n;
  for (const seen of observed.seen) {
    const own = rows.filter((row) => row.mark === seen.mark || row.id === seen.callId);
    if (seen.outcome === "delivered" && chargeOf(own) === 0n) uncharged += dueFor(seen, seen.cache === "hit");
    problems.push(...checkCall(seen, own, observed));
  }
  for (const batch of observed.batches) {
    const own = rows.filter((row) => row.mark === batch.tag);
    problems.push(...checkBatch(batch, own, observed));
  }
  for (const { id } of rows.filter(({ at, charge }) => at === undefined && charge !== 0n))
    problems.push(
      ...problem("charge for nothing", `the call ${id} is none that a client made and was served`),
    );
  for (const tenant of observed.tenants) {
    const own = rows.filter((row) => row.tenant === tenant.id);
    problems.push(...(await checkTenant(sluice, tenant, own)));
  }
  const books = (await sluice.admin("GET", "/books")).body;
  if (!books.ok) problems.push(...problem("books", books.problems.join("; ")));
  for (const mishap of sluice.members.flatMap((member) => member.mishaps))
    problems.push(...problem("process died", mishap));
  return { problems, uncharged, lost: rows.filter((row) => row.status === "lost").length };
}
