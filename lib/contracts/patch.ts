import { invalidField } from "@/lib/core/errors";

export type Patch<T> = { [Name in keyof T]?: T[Name] | null };

export function withoutNulls<T extends object>(values: Patch<T>): Partial<T> {
  const entries = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(entries) as Partial<T>;
}

/** PUT's rule, inside an object: what is left out keeps its value, and null clears it. */
export function patched<T extends object>(current: unknown, patch: Patch<T> | null | undefined): Partial<T> {
  return patch === null ? {} : withoutNulls<T>({ ...(current as Partial<T> | undefined), ...patch });
}

/** The same rule for a column whose cleared value is `cleared`. */
export function orCleared<T>(value: T | null | undefined, cleared: T): T | undefined {
  return value === null ? cleared : value;
}

/** `orCleared` for each column that `defaults` names. */
export function clearedTo<T extends object>(
  defaults: T,
  patch: Patch<NoInfer<T>>,
): { [Name in keyof T]: T[Name] | undefined } {
  const names = Object.keys(defaults) as (keyof T)[];
  return Object.fromEntries(names.map((name) => [name, orCleared(patch[name], defaults[name])])) as T;
}

export function requiredAtCreation<T>(field: string, value: T | undefined): T {
  if (value === undefined) throw invalidField(field, "is required at creation");
  return value;
}
