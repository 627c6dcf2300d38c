import type { LineOutcome } from "@/lib/core/batches";
import { SluiceError } from "@/lib/core/errors";
import { parseObject } from "@/lib/protocols/json";
import { SEAL_BYTES } from "@/lib/stores/encryption";
import type { Batch } from "@/lib/stores/generated/client";
import { filesTransaction, type Statements } from "@/lib/stores/postgres";
import { openLine, PAGE_BYTES, PAGE_LINES } from "./lines";
import { Pace } from "./pace";
import { onOneLine } from "./text-lines";

const OUTCOMES = {
  output: ["succeeded"],
  errors: ["errored", "cancelled", "expired"],
  all: ["succeeded", "errored", "cancelled", "expired"],
} satisfies Record<string, LineOutcome[]>;
export type ResultKind = keyof typeof OUTCOMES;

interface Ending {
  number: number;
  outcome: LineOutcome;
  status: number | null;
  callId: string | null;
}
type Row = Ending & { customId: Buffer; result: Buffer | null };
/** `customId` and `body` are JSON text. */
type Shape = (batchId: string, ending: Ending, customId: string, body: Buffer) => (string | Buffer)[];

const UNRUN = {
  cancelled: "This request did not run, because its batch was cancelled.",
  expired: "This request did not run before its batch's completion window ended.",
};

const openaiLine: Shape = (batchId, { number, outcome, status, callId }, customId, body) => {
  const id = batchId.replace("_", "_req_") + String(number).padStart(9, "0");
  const head = `{"id":"${id}","custom_id":${customId},"response":`;
  if (outcome === "cancelled" || outcome === "expired")
    return [`${head}null,"error":{"code":"batch_${outcome}","message":"${UNRUN[outcome]}"}}\n`];
  return [
    `${head}{"status_code":${status},"request_id":${JSON.stringify(callId)},"body":`,
    body,
    `},"error":null}\n`,
  ];
};

const NO_CAUSE = { type: "api_error", message: "The provider did not finish its answer." };

const anthropicLine: Shape = (_batchId, { outcome, callId }, customId, body) => {
  const head = `{"custom_id":${customId},"request_id":${JSON.stringify(callId)},"result":`;
  if (outcome === "succeeded") return [`${head}{"type":"succeeded","message":`, body, "}}\n"];
  const result =
    outcome === "errored"
      ? {
          type: outcome,
          error: {
            type: "error",
            error: parseObject(body.toString())?.error ?? NO_CAUSE,
            request_id: callId,
          },
        }
      : { type: outcome === "cancelled" ? "canceled" : outcome };
  return [`${head}${JSON.stringify(result)}}\n`];
};

const NO_BODY = Buffer.from("null");

function render({ id, protocol }: Pick<Batch, "id" | "protocol">, row: Row): Buffer[] {
  const place = { batchId: id, number: row.number };
  const customId = openLine(place, "customId", row.customId).toString();
  const body = row.result ? onOneLine(openLine(place, "result", row.result)) : NO_BODY;
  const pieces = (protocol === "anthropic" ? anthropicLine : openaiLine)(id, row, customId, body);
  return pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece));
}

export function countResults(batch: Pick<Batch, LineOutcome>, kind: ResultKind): number {
  return OUTCOMES[kind].reduce((sum, outcome) => sum + batch[outcome], 0);
}

/** The id under which OpenAI's Files API has them. */
export const resultsFileId = (batchId: string, kind: ResultKind): string => `file-${batchId}_${kind}`;

/** The exact size of a file of results in OpenAI's shape, without opening a line. */
export async function sizeOfResults(tx: Statements, batchId: string, kind: ResultKind): Promise<number> {
  const groups = await tx.$queryRaw<(Ending & { lines: number; bytes: number })[]>`
    SELECT outcome, status, min(number) AS number, min(call_id::text) AS "callId", count(*)::int AS lines,
      sum(octet_length(custom_id) - ${SEAL_BYTES}::int + CASE WHEN outcome IN ('cancelled', 'expired') THEN 0
        ELSE coalesce(octet_length(result) - ${SEAL_BYTES}::int, ${NO_BODY.length}::int) END)::float8 AS bytes
    FROM batch_lines WHERE batch_id = ${batchId} AND outcome = ANY(${OUTCOMES[kind]}::text[])
    GROUP BY outcome, status, call_id IS NULL`;
  const frameOf = (ending: Ending): number =>
    openaiLine(batchId, ending, "", Buffer.alloc(0)).join("").length;
  return groups.reduce((sum, group) => sum + group.bytes + group.lines * frameOf(group), 0);
}

function pageAfter(batchId: string, kind: ResultKind, after: number): Promise<Row[]> {
  return filesTransaction(
    (tx) => tx.$queryRaw<Row[]>`
      SELECT number, outcome, status, call_id AS "callId", custom_id AS "customId", result
      FROM (
        SELECT *, sum(octet_length(result)) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
        FROM (
          SELECT number, outcome, status, call_id, custom_id, result FROM batch_lines
          WHERE batch_id = ${batchId} AND number > ${after} AND outcome = ANY(${OUTCOMES[kind]}::text[])
          ORDER BY number LIMIT ${PAGE_LINES}) AS next
      ) AS sized
      WHERE coalesce(before, 0) < ${PAGE_BYTES} ORDER BY number`,
  );
}

async function* pagesOf(batch: Batch, kind: ResultKind): AsyncGenerator<Buffer> {
  const pace = new Pace();
  for (let left = countResults(batch, kind), after = 0; left > 0;) {
    const rows = await pageAfter(batch.id, kind, after);
    // A file that merely ended here would pass for whole.
    if (rows.length === 0)
      throw new SluiceError("not_found", "The results were deleted while they were read.");
    const pieces: Buffer[] = [];
    for (const row of rows) pieces.push(...(await pace.run(() => render(batch, row))));
    yield Buffer.concat(pieces);
    left -= rows.length;
    after = rows.at(-1)!.number;
  }
}

/** JSON Lines in the shape of the batch's protocol, in the order of its input. Throws at once if there are none to be had. */
export function readResults(batch: Batch, kind: ResultKind): AsyncGenerator<Buffer> {
  if (!batch.endedAt)
    throw new SluiceError("conflict", "This batch has not ended, so its results are not ready.");
  if (batch.purgeAt && batch.purgeAt <= new Date())
    throw new SluiceError("not_found", "This batch's results are no longer kept.");
  return pagesOf(batch, kind);
}
