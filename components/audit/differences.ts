export interface FieldChange {
  field: string;
  before?: string;
  after?: string;
}

const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Each value as text, under its dotted path. A list of plain values counts as one, and null as none. */
function leavesOf(value: unknown, path: string[] = []): [string, string][] {
  if (value === null || value === undefined) return [];
  if (!isNested(value)) return [[path.join("."), String(value)]];
  if (Array.isArray(value) && !value.some(isNested)) {
    return value.length > 0 ? [[path.join("."), value.join(", ")]] : [];
  }
  return Object.entries(value).flatMap(([name, part]) => leavesOf(part, [...path, name]));
}

export function changedFields(row: { before?: unknown; after?: unknown }): FieldChange[] {
  const before = new Map(leavesOf(row.before));
  const after = new Map(leavesOf(row.after));
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((field) => ({ field, before: before.get(field), after: after.get(field) }))
    .filter((change) => change.before !== change.after);
}
