import { stringify } from "csv-stringify/sync";
import { call as callSchema, type Call } from "@/lib/contracts/calls";
import { isOperatorOnly } from "@/lib/contracts/operator-only";
import { pieceSizes } from "@/lib/core/lists";
import { TOKEN_TOTALS } from "@/lib/core/usage";
import { listCalls, type CallSearch } from "./call-search";

const CALLS_PER_READ = { first: 50, most: 500 };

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
  let cursor: string | undefined;
  for (const limit of pieceSizes(CALLS_PER_READ)) {
    const { items, nextCursor } = await listCalls(search, { cursor, limit });
    // Even with nothing to send, since only at a yield can a client that has left end the search.
    // Excel takes a file for UTF-8 only with the byte order mark.
    yield stringify(items, { ...format, header: !cursor, bom: !cursor });
    if (!nextCursor) return;
    cursor = nextCursor;
  }
}
