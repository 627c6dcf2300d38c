import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { findFile, readFile } from "@/lib/batches/files";
import { readResults } from "@/lib/batches/results";
import { ARCHIVE_TYPE } from "@/lib/contracts/data";
import { tenantsView } from "@/lib/contracts/operator-only";
import { can, type Principal } from "@/lib/contracts/permissions";
import type { Download } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { getTenant } from "@/lib/tenants/tenants";
import { retiredBefore } from "@/lib/usage/retired";
import { TENANT_TABLES, type Exported } from "./tables";

const ROWS_PER_READ = 500;

interface Placed {
  json: string;
  /** Its primary key. */
  place: string[];
}

const line = (table: string, row: object): string => `${JSON.stringify({ table, row })}\n`;

function selected(column: string): string {
  if (!column.startsWith("$")) return `"${column}"`;
  return `trim_scale("${column.slice(1)}" * 0.000000001)::text AS "${column.slice(1)}"`;
}

/** The primary key, by which a table is read in pages. */
function keyOf(table: string): Promise<{ name: string; type: string }[]> {
  return reportsDb().$queryRaw`
    SELECT quote_ident(attname) AS name, format_type(atttypid, NULL) AS type
    FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
    WHERE indrelid = ${table}::text::regclass AND indisprimary ORDER BY array_position(indkey, attnum)`;
}

/** Under row-level security, which also hides support's notes. No connection is held between reads. */
async function* rowsOf(
  tenantId: string,
  table: string,
  what: Exported,
  byOperator: boolean,
): AsyncGenerator<string> {
  const key = await keyOf(table);
  const names = key.map(({ name }) => name).join();
  const columns = [what.columns, ...(byOperator && what.forOperators ? [what.forOperators] : [])].join(" ");
  const beyond = `(${names}) > (${key.map(({ type }, index) => `$${index + 2}::text::${type}`)})`;
  for (let after: string[] | undefined = []; after;) {
    const sql: string = `
      SELECT (SELECT row_to_json(shown) FROM (SELECT ${columns.split(" ").map(selected)}) AS shown)::text AS json,
        ARRAY[${key.map(({ name }) => `${name}::text`)}] AS place
      FROM ${table} WHERE tenant_id = $1 AND ${what.only ?? true} AND ${after.length > 0 ? beyond : true}
      ORDER BY ${names} LIMIT ${ROWS_PER_READ}`;
    const values: string[] = [tenantId, ...after];
    const rows: Placed[] = await withTenant(tenantId, (tx) => tx.$queryRawUnsafe<Placed[]>(sql, ...values));
    yield rows.map(({ json }) => `{"table":"${table}","row":${json}}\n`).join("");
    after = rows[ROWS_PER_READ - 1]?.place;
  }
}

async function* people(tenantId: string): AsyncGenerator<string> {
  const where = { memberships: { some: { tenantId } } };
  const select = { id: true, name: true, email: true };
  for (const person of await reportsDb().user.findMany({ where, select })) yield line("people", person);
}

/** What is sealed in Postgres, opened, in pieces that are to be joined. */
async function* contents(tenantId: string): AsyncGenerator<string> {
  const kept = { gt: new Date() };
  const select = { id: true };
  const uploads = { tenantId, batchId: null, whole: true, expiresAt: kept };
  for (const { id } of await reportsDb().batchFile.findMany({ where: uploads, select })) {
    const file = await findFile(reportsDb(), { tenantId }, id);
    for await (const piece of readFile(file))
      yield line("file_contents", { id, name: file.name, base64: piece.toString("base64") });
  }
  const ended = { tenantId, endedAt: { not: null }, OR: [{ purgeAt: null }, { purgeAt: kept }] };
  for (const { id } of await reportsDb().batch.findMany({ where: ended, select })) {
    for await (const piece of readResults(
      await reportsDb().batch.findUniqueOrThrow({ where: { id } }),
      "all",
    ))
      yield line("batch_results", { id, base64: piece.toString("base64") });
  }
}

async function* linesOf(tenantId: string, principal: Principal): AsyncGenerator<string> {
  const byOperator = principal.role !== null;
  const tenant = routes.getTenant.output.parse(await getTenant(tenantId));
  const theirs = tenantsView(routes.getTenant.output, tenant, (needed) => can(principal, needed, tenantId));
  yield line("tenant", byOperator ? tenant : (theirs as object));
  const withheld: string[] = [];
  for (const [table, { exported }] of Object.entries(TENANT_TABLES)) {
    if (!exported) continue;
    const needs = [exported.needs, ...(exported.alsoNeeds ?? [])];
    if (needs.every((each) => can(principal, each, tenantId)))
      yield* rowsOf(tenantId, table, exported, byOperator);
    else withheld.push(table);
  }
  if (can(principal, "members:read", tenantId)) yield* people(tenantId);
  else withheld.push("people");
  if (can(principal, "batch-results:read", tenantId)) yield* contents(tenantId);
  else withheld.push("file_contents", "batch_results");
  const retiredMs = await retiredBefore(reportsDb());
  yield line("end", { withheld, callsRetiredBefore: retiredMs ? new Date(retiredMs) : null });
}

/** A read that fails breaks the stream, and so the file, which then does not unpack. */
export function archiveOf(tenantId: string, principal: Principal): Download {
  async function* body(): AsyncGenerator<Uint8Array> {
    const lines = Readable.from(linesOf(tenantId, principal), { objectMode: false });
    yield* pipeline(lines, createGzip(), () => {});
  }
  return { mediaType: ARCHIVE_TYPE, name: `${tenantId}.jsonl.gz`, body: body() };
}
