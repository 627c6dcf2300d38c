import { toJson } from "@/lib/core/money";
import { Prisma } from "./generated/client";
import type { Transaction } from "./postgres";

// Thousands of rows as one parameter, which Prisma's own writes take seconds to encode.

/** A column's name is its field's, in snake case. */
export const columnOf = (field: string): string => field.replace(/[A-Z]/g, "_$&").toLowerCase();

function encode(rows: object[]): { columns: Prisma.Sql; json: string } {
  const columns = new Map<string, string>();
  const named = rows.map((row) => {
    const record: Record<string, unknown> = {};
    for (const [field, value] of Object.entries(row)) {
      if (!columns.has(field)) columns.set(field, columnOf(field));
      record[columns.get(field)!] = value === Prisma.DbNull ? null : value;
    }
    return record;
  });
  return {
    columns: Prisma.raw([...columns.values()].map((name) => `"${name}"`).join()),
    json: toJson(named),
  };
}

/** A field that is undefined is stored as null, whatever its column's default. */
export async function insertRows(tx: Transaction, table: string, rows: object[]): Promise<void> {
  if (rows.length === 0) return;
  const { columns, json } = encode(rows);
  const name = Prisma.raw(table);
  await tx.$executeRaw`
    INSERT INTO ${name} (${columns}) SELECT ${columns} FROM jsonb_populate_recordset(NULL::${name}, ${json}::jsonb)`;
}

/** By `id`. A field that is undefined keeps its value. */
export async function updateRows(tx: Transaction, table: string, rows: { id: string }[]): Promise<void> {
  if (rows.length === 0) return;
  const { columns, json } = encode(rows);
  await tx.$executeRaw`
    UPDATE ${Prisma.raw(table)} AS stored SET (${columns}) = (SELECT ${columns} FROM jsonb_populate_record(stored, patch))
    FROM jsonb_array_elements(${json}::jsonb) AS patch WHERE stored.id = patch->>'id'`;
}
