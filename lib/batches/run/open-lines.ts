import { filesTransaction } from "@/lib/stores/postgres";
import { openLine, PAGE_BYTES, PAGE_LINES } from "../lines";

export interface OpenLine {
  number: number;
  body: Buffer;
  /** A LineTerms as JSON, for a line of a part. */
  terms: string | null;
}

/** The lines without an outcome that are in one part, or in none, and perhaps only those `among` some. */
export async function* openLines(
  batchId: string,
  partId = "",
  among: number[] | null = null,
): AsyncGenerator<OpenLine> {
  for (let after = 0; ;) {
    const page = await filesTransaction(
      (tx) => tx.$queryRaw<{ number: number; request: Uint8Array; terms: string | null }[]>`
      SELECT number, request, terms FROM (
        SELECT *, sum(octet_length(request)) OVER (ORDER BY number) - octet_length(request) AS before
        FROM (
          SELECT number, request, terms FROM batch_lines
          WHERE batch_id = ${batchId} AND coalesce(part_id, '') = ${partId} AND outcome IS NULL AND number > ${after}
            AND (${among}::int[] IS NULL OR number = ANY (${among}::int[]))
          ORDER BY number LIMIT ${PAGE_LINES}) AS first) AS page
      WHERE before < ${PAGE_BYTES} ORDER BY number`,
    );
    if (page.length === 0) return;
    for (const { number, request, terms } of page)
      yield { number, terms, body: openLine({ batchId, number }, "request", request) };
    after = page.at(-1)!.number;
  }
}
