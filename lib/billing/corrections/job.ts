import type { Correction as CorrectionRow } from "@/lib/stores/generated/client";
import { db } from "@/lib/stores/postgres";
import { postEffect } from "./post";
import { previewPage } from "./preview";

const PARTS_PER_SWEEP = 500;

async function postNext(row: CorrectionRow, atMs: number | undefined): Promise<void> {
  const effect = await db().correctionEffect.findFirst({
    where: { correctionId: row.id, outcome: "due" },
    orderBy: { tenantId: "asc" },
  });
  if (effect) return postEffect(row, effect, atMs ?? Date.now());
  await db().$executeRaw`
    UPDATE corrections SET status = 'posted', posted_at = coalesce(${atMs === undefined ? null : new Date(atMs)}::timestamptz, clock_timestamp()) WHERE id = ${row.id} AND status = 'posting'`;
}

async function sweep({ id }: CorrectionRow): Promise<void> {
  const dropped = await db().$executeRaw`
    DELETE FROM correction_parts WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM correction_parts WHERE correction_id = ${id} LIMIT ${PARTS_PER_SWEEP}))`;
  if (dropped === 0) await db().correction.update({ where: { id }, data: { swept: true } });
}

/**
 * Takes each unfinished correction one small step on, so that none waits for a larger one, and says whether
 * there were any. A step commits with its progress, and may be tried by two workers at once.
 * `atMs` is for history that is made up, as the demo's is.
 */
export async function advanceCorrections(atMs?: number): Promise<boolean> {
  const rows = await db().correction.findMany({ where: { swept: false, status: { not: "ready" } } });
  for (const row of rows) {
    if (row.status === "previewing") await db().$transaction((tx) => previewPage(tx, row.id));
    else if (row.status === "posting") await postNext(row, atMs);
    else await sweep(row);
  }
  return rows.length > 0;
}
