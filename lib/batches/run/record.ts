import { setTimeout as sleep } from "node:timers/promises";
import { publishDocuments } from "@/lib/admission/documents";
import { book } from "@/lib/booking/book";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { OneAtATime } from "@/lib/core/one-at-a-time";
import { NO_TOKENS, TOKEN_TOTALS, type Tokens } from "@/lib/core/usage";
import type { Balance } from "@/lib/ledger/account";
import { bulkTransaction, isAboutTheData, type Statements } from "@/lib/stores/postgres";
import { redis } from "@/lib/stores/redis";
import { ensurePartitions } from "@/lib/usage/partitions";
import type { SettledCall } from "@/lib/usage/settled-call";
import { sealLine } from "../lines";
import { republishMoney } from "./claims";

const RETRY_MS = 500;

/** What one line came to. A line that was refused has no call. */
export interface Answer {
  number: number;
  status: number;
  body: Buffer;
  call?: SettledCall;
}

interface Answers {
  batch: { id: string; tenantId: string };
  partId: string | null;
  answers: Answer[];
}

const succeeded = ({ status, call }: Answer): boolean => status < 300 && call?.status === "ok";

/** Its answer will reach nobody, so it costs us and is charged nothing. */
export function asLost(call: SettledCall): SettledCall {
  const unbilled = {
    usage: undefined,
    cacheSavings: undefined,
    observedCharge: undefined,
    created: undefined,
  };
  return { ...call, ...NO_TOKENS, ...unbilled, status: "lost", estimated: true, charge: "0" };
}

/** The numbers of the lines that were still open. */
async function closeLines(tx: Statements, { batch, partId, answers }: Answers): Promise<Set<number>> {
  const closed = await tx.$queryRaw<{ number: number }[]>`
    UPDATE batch_lines AS line
    SET outcome = given.outcome, status = given.status, result = given.result, call_id = given.call_id,
      part_id = NULL, terms = NULL
    FROM unnest(
      ${answers.map(({ number }) => number)}::int[],
      ${answers.map((answer) => (succeeded(answer) ? "succeeded" : "errored"))}::text[],
      ${answers.map(({ status }) => status)}::int[],
      ${answers.map(({ number, body }) => sealLine({ batchId: batch.id, number }, "result", body))}::bytea[],
      ${answers.map(({ call }) => call?.id ?? null)}::uuid[]) AS given(number, outcome, status, result, call_id)
    WHERE batch_id = ${batch.id} AND line.number = given.number AND line.number = ANY (${answers.map(({ number }) => number)}::int[])
      AND line.outcome IS NULL AND part_id IS NOT DISTINCT FROM ${partId}
    RETURNING line.number`;
  return new Set(closed.map(({ number }) => number));
}

async function setAside(tx: Statements, call: SettledCall, cause: string): Promise<void> {
  log.error({ callId: call.id, cause }, "Postgres refused a call, which is set aside in unbookable_calls");
  await tx.$executeRaw`
    INSERT INTO unbookable_calls (id, record, cause) VALUES (${call.id}, ${JSON.stringify(call)}, ${cause})
    ON CONFLICT DO NOTHING`;
}

/** With the cause of a `refusal`, the answers are kept and their calls set aside, as a live call's would be. */
async function write(tx: Statements, given: Answers, refusal?: string): Promise<Balance[]> {
  const { batch, answers } = given;
  const [row] = await tx.$queryRaw<{ tokens: Partial<Tokens> }[]>`
    SELECT tokens FROM batches WHERE id = ${batch.id} FOR NO KEY UPDATE`;
  const closed = await closeLines(tx, given);
  const fresh = answers.filter(({ number }) => closed.has(number));
  const tokens = { ...NO_TOKENS, ...row?.tokens };
  let charge = 0n;
  for (const { call } of refusal ? [] : fresh) {
    charge += BigInt(call?.charge ?? 0);
    for (const name of TOKEN_TOTALS) tokens[name] += call?.[name] ?? 0;
  }
  const good = fresh.filter(succeeded).length;
  await tx.$executeRaw`
    UPDATE batches SET succeeded = succeeded + ${good}, errored = errored + ${fresh.length - good},
      charge = charge + ${charge}, tokens = ${JSON.stringify(tokens)}
    WHERE id = ${batch.id}`;
  const calls = answers.flatMap(({ number, call }) =>
    call ? (closed.has(number) ? call : asLost(call)) : [],
  );
  if (!refusal) return calls.length > 0 ? book(tx, calls) : [];
  for (const call of calls) await setAside(tx, call, refusal);
  return [];
}

/** Batches take one of booking's connections between them, so that the journal always has the other. */
const writes = new OneAtATime();

/** Halves what Postgres refuses, until the answers at fault stand alone. */
async function store(given: Answers, refusal?: string): Promise<void> {
  let balances: Balance[];
  try {
    balances = await writes.run("booking", () => bulkTransaction((tx) => write(tx, given, refusal)));
  } catch (error) {
    if (refusal || !isAboutTheData(error)) throw error;
    const half = given.answers.length >> 1;
    if (half === 0) return store(given, messageOf(error).trim());
    await store({ ...given, answers: given.answers.slice(0, half) });
    return store({ ...given, answers: given.answers.slice(half) });
  }
  await publishDocuments(await redis(), [], balances);
}

/**
 * Stores answers and books their calls in one transaction, so a line is charged exactly if it has its answer.
 * When this resolves, Redis has the balance, and the holds can go. It waits out a store that is away, until `signal` aborts.
 */
export async function recordAnswers(given: Answers, signal: AbortSignal): Promise<void> {
  for (let repeated = false; ; repeated = true) {
    try {
      await ensurePartitions(given.answers.flatMap(({ call }) => call?.id ?? []));
      await store(given);
      return repeated ? await republishMoney(given.batch.tenantId) : undefined;
    } catch (error) {
      if (signal.aborted || isAboutTheData(error)) throw error;
      if (!repeated) log.warn({ cause: messageOf(error) }, "A batch's answers wait to be recorded");
      await sleep(RETRY_MS);
    }
  }
}
