import { hash } from "node:crypto";
import type { Change } from "@/lib/audit/change";
import {
  IMPORT_OUTCOMES,
  type ImportPreview,
  type ImportRow,
  type ImportSummary,
} from "@/lib/contracts/imports";
import { patched } from "@/lib/contracts/patch";
import { SluiceError } from "@/lib/core/errors";
import { LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { formatDecimal, type Nanos, parseDecimal } from "@/lib/core/money";
import { quoted } from "@/lib/core/tables/table";
import type { Transaction } from "@/lib/stores/postgres";
import {
  type BulkFields,
  type Edit,
  lockTenants,
  readBulkFields,
  refuseRows,
  together,
  writeTenants,
} from "../bulk";
import { type Column, type FileRow, readTenantFile, type TenantFile } from "./file";

/** The idempotency key of the grant, which a tenant can therefore get only once. */
const OPENING_CREDIT = "opening-credit";

/** Grants credit. It is handed in because billing lies above this room. */
type Granter = (amounts: Map<string, string>, idempotencyKey: string) => Promise<Change<unknown>[]>;

interface Known {
  plans: Set<string>;
  tenants: Map<string, BulkFields>;
  openingCredits: Map<string, Nanos>;
  /** Where the file first names each id. */
  lines: Map<string, number>;
}

async function readKnown(tx: Transaction, { rows }: TenantFile): Promise<Known> {
  const ids = rows.map(({ id }) => id);
  const grants = await tx.grant.findMany({
    where: { idempotencyKey: OPENING_CREDIT },
    select: { tenantId: true, amount: true },
  });
  return {
    plans: new Set((await tx.plan.findMany({ select: { id: true } })).map(({ id }) => id)),
    tenants: await readBulkFields(tx, ids),
    openingCredits: new Map(grants.map(({ tenantId, amount }) => [tenantId, amount])),
    lines: new Map(rows.toReversed().map(({ id, line }) => [id, line])),
  };
}

function objectionsTo(row: FileRow, known: Known): [Column, string][] {
  const objections: [Column, string][] = [];
  const first = known.lines.get(row.id);
  if (row.id && first !== row.line) objections.push(["id", `${quoted(row.id)} is on line ${first} as well.`]);
  if (row.plan && !known.plans.has(row.plan))
    objections.push(["plan", `There is no plan ${quoted(row.plan)}.`]);
  if (!row.plan && !known.tenants.has(row.id) && row.errors.length === 0) {
    objections.push(["plan", "A new tenant needs a plan."]);
  }
  const granted = known.openingCredits.get(row.id);
  if (granted && row.credit && granted !== parseDecimal(row.credit)) {
    const message = `It got an opening credit of $${formatDecimal(granted)} already. Grant any more on its page.`;
    objections.push(["credit", message]);
  }
  return objections;
}

function changesOf({ before, after }: Edit): ImportRow["changes"] {
  return [
    ...(["name", "plan", "observe"] as const).map((field) => ({
      field,
      before: before?.[field] ?? null,
      after: after[field],
    })),
    ...LIMIT_NAMES.map((field) => ({
      field,
      before: before?.limits[field] ?? null,
      after: after.limits[field] ?? null,
    })),
  ].filter((change) => change.before !== change.after);
}

function judge(row: FileRow, known: Known, headers: TenantFile["headers"]): { row: ImportRow; edit?: Edit } {
  const { line, id } = row;
  const errors = [
    ...row.errors,
    ...objectionsTo(row, known).map(([column, message]) => ({ column: headers[column] ?? column, message })),
  ];
  if (errors.length > 0) return { row: { line, id, outcome: "error", changes: [], credit: null, errors } };
  const before = known.tenants.get(id) ?? null;
  const after = {
    id,
    name: row.name ?? before?.name ?? null,
    plan: row.plan ?? before!.plan,
    suspended: before?.suspended ?? false,
    limits: patched<Limits>(before?.limits, row.limits),
    observe: row.observe === undefined ? (before?.observe ?? null) : row.observe,
  };
  const changes = changesOf({ before, after });
  const credit = row.credit && row.credit !== "0" && !known.openingCredits.has(id) ? row.credit : null;
  const outcome = !before ? "create" : changes.length > 0 || credit ? "update" : "unchanged";
  return { row: { line, id, outcome, changes, credit, errors }, edit: { before, after } };
}

async function planImport(
  tx: Transaction,
  file: TenantFile,
): Promise<{ preview: ImportPreview; edits: Edit[] }> {
  const known = await readKnown(tx, file);
  const judged = file.rows.map((row) => judge(row, known, file.headers));
  const rows = judged.map(({ row }) => row);
  const counts = IMPORT_OUTCOMES.map((outcome) => [
    outcome,
    rows.filter((row) => row.outcome === outcome).length,
  ]);
  const preview = {
    counts: Object.fromEntries(counts),
    credit: formatDecimal(rows.reduce((sum, { credit }) => sum + parseDecimal(credit ?? "0"), 0n)),
    ignoredColumns: file.ignoredHeaders,
    rows,
    digest: hash("sha256", JSON.stringify(rows)),
  };
  return { preview, edits: judged.flatMap(({ edit }) => edit ?? []) };
}

export async function previewImport(tx: Transaction, bytes: Uint8Array): Promise<ImportPreview> {
  return (await planImport(tx, readTenantFile(bytes))).preview;
}

export async function importTenants(
  tx: Transaction,
  bytes: Uint8Array,
  expectedDigest: string | undefined,
  grant: Granter,
): Promise<Change<ImportSummary>> {
  const file = readTenantFile(bytes);
  await lockTenants(tx);
  const { preview, edits } = await planImport(tx, file);
  const { rows, digest, ...summary } = preview;
  refuseRows(
    "invalid_request",
    rows.flatMap(({ line, errors }) =>
      errors.map(({ column, message }) => ({ field: `Line ${line}${column ? `, ${column}` : ""}`, message })),
    ),
  );
  if (expectedDigest !== undefined && expectedDigest.replaceAll('"', "") !== digest) {
    throw new SluiceError("conflict", "Some of these tenants have changed since the preview.", "if-match");
  }
  const parts = await writeTenants(tx, edits);
  const credits = new Map(rows.flatMap(({ id, credit }) => (credit ? [[id, credit]] : [])));
  return together(summary, credits.size > 0 ? parts.concat(await grant(credits, OPENING_CREDIT)) : parts);
}
