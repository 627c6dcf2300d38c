import { stringify } from "csv-stringify/sync";
import { call as callSchema, type Call } from "@/lib/contracts/calls";
import { isOperatorOnly } from "@/lib/contracts/operator-only";
import { TOKEN_TOTALS } from "@/lib/core/usage";
import { listCalls, type CallSearch } from "./call-search";

/** Few enough that a gateway in the same process is never kept waiting for long. */
const CALLS_PER_READ = 500;

const FIELDS = [
  "id",
  "startedAt",
  "tenant",
  "key",
  "model",
  "provider",
  "endpoint",
  "status",
  "httpStatus",
  "errorCode",
  "stream",
  "usage",
  "estimated",
  "flags",
  "modes",
  "cost",
  "charge",
  "observedCharge",
  "entry",
  "waitMs",
  "firstByteMs",
  "latencyMs",
  "endUser",
  "tags",
  "providerRequestId",
  "attemptCount",
] satisfies (keyof Call)[];

/** CSV text, a read at a time. No connection is held between reads, and a read that fails breaks the stream. */
export async function* exportCalls(search: CallSearch | null, byOperator: boolean): AsyncGenerator<string> {
  const columns = FIELDS.filter((field) => byOperator || !isOperatorOnly(callSchema.shape[field])).flatMap(
    (field) =>
      field === "usage"
        ? TOKEN_TOTALS.map((name) => ({ key: `usage.${name}`, header: `${name}Tokens` }))
        : { key: field, header: field },
  );
  const format = { columns, escape_formulas: true, cast: { boolean: String, object: String } };
  // Excel takes a file for UTF-8 only with the byte order mark.
  yield "\uFEFF" + stringify([], { ...format, header: true });
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await listCalls(search, { cursor, limit: CALLS_PER_READ });
    // Even with nothing to send, since only at a yield can a client that has left end the search.
    yield stringify(items, format);
    cursor = nextCursor ?? undefined;
  } while (cursor);
}
