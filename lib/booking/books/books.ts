import type { Books, BooksFinding, Coverage, Proof } from "@/lib/contracts/books";
import { reportsDb } from "@/lib/stores/postgres";
import { booked } from "@/lib/usage/rollup-sql";
import { MOST_FINDINGS, PARTS, type Finding } from "./parts";
import { proveAll } from "./prove";

/** Books of up to this many calls, entries and tenants are checked whole for each request. */
const FEW_ROWS = 20_000;

const utc = (timeMs: number): string => new Date(timeMs).toISOString().slice(0, 16).replace("T", " ");

function viewOf({ problem, tenantId, at, spanMs }: Finding): BooksFinding {
  const who = tenantId ? `Tenant ${tenantId}: ` : spanMs ? "All tenants: " : "";
  if (!spanMs) return { problem: who + problem, tenant: tenantId, from: null, to: null };
  return {
    problem: `${who}${problem}, from ${utc(at)} to ${utc(at + spanMs)} UTC`,
    tenant: tenantId,
    from: new Date(at).toISOString(),
    to: new Date(at + spanMs).toISOString(),
  };
}

/** What the last check of each part found. */
export async function readFindings(): Promise<BooksFinding[]> {
  const findings = await reportsDb().$queryRaw<{ finding: Finding }[]>`
    SELECT jsonb_array_elements(findings) AS finding FROM proofs WHERE findings <> '[]' ORDER BY kind, tenant_id, first LIMIT ${MOST_FINDINGS}`;
  const setAside = await reportsDb().unbookableCall.findMany({ select: { id: true }, take: MOST_FINDINGS });
  const unbooked = setAside.map(({ id }) => ({
    problem: `Call ${id} could not be booked: see the table unbookable_calls`,
    tenant: null,
    from: null,
    to: null,
  }));
  return [...unbooked, ...findings.map(({ finding }) => viewOf(finding))].slice(0, MOST_FINDINGS);
}

export async function readCoverage(): Promise<Coverage[]> {
  const rows = await reportsDb().$queryRaw<
    (Pick<Coverage, "kind" | "rows" | "unchecked"> & Record<"oldest" | "newest", Date | null>)[]
  >`
    SELECT kind, sum(size)::float8 AS rows, sum(greatest(0, size - coalesce(checked_size, 0)))::float8 AS unchecked,
      min(checked_at) AS oldest, max(checked_at) AS newest
    FROM ${PARTS} GROUP BY kind ORDER BY kind`;
  return rows.map(({ oldest, newest, ...row }) => ({
    ...row,
    oldestCheckAt: oldest?.toISOString() ?? null,
    newestCheckAt: newest?.toISOString() ?? null,
  }));
}

async function proveIfSmall(): Promise<void> {
  const [{ rows }] = await reportsDb().$queryRaw<[{ rows: number }]>`
    SELECT ((SELECT coalesce(sum(seq + 1), 0) FROM accounts) + (SELECT coalesce(sum(calls), 0) FROM ${booked("total", "week", true)}))::float8 AS rows`;
  if (rows <= FEW_ROWS) await proveAll();
}

/** Whether calls, rollups, ledger and Redis agree, as far as they have been checked. */
export async function checkBooks(): Promise<Books> {
  await proveIfSmall();
  const problems = (await readFindings()).map(({ problem }) => problem);
  return { ok: problems.length === 0, problems };
}

export async function readProof(): Promise<Proof> {
  await proveIfSmall();
  return { findings: await readFindings(), coverage: await readCoverage() };
}
