import type { Change } from "@/lib/audit/change";
import { CATALOG_DOCUMENT } from "@/lib/contracts/documents";
import type { Deleted } from "@/lib/contracts/fields";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";

type Kind = "provider" | "model" | "plan";

/** How many users of a thing a refusal names. */
export const NAMED_USERS = 10;

/** Changes to the catalog are rare and refer to each other, so they take turns. */
export function lockCatalog(tx: Transaction): Promise<void> {
  return lockAlone(tx, CATALOG_DOCUMENT);
}

export function found<T>(kind: Kind, id: string, row: T | null): T {
  if (!row) throw new SluiceError("not_found", `There is no ${kind} ${id}.`);
  return row;
}

/** Refuses input that names something which does not exist. */
export function requireKnown(
  kind: Kind | "tenant",
  ids: string[],
  known: { id: string }[],
  fieldAt: (index: number) => string,
): void {
  const knownIds = new Set(known.map(({ id }) => id));
  const index = ids.findIndex((id) => !knownIds.has(id));
  if (index < 0) return;
  const field = fieldAt(index);
  throw invalidField(field, `names the ${kind} ${ids[index]}, which does not exist`);
}

export function requireUnused(what: string, userKind: string, users: string[], count = users.length): void {
  if (count === 0) return;
  const more = count > NAMED_USERS ? ` and ${count - NAMED_USERS} more` : "";
  const names = users.slice(0, NAMED_USERS).join(", ") + more;
  throw new SluiceError(
    "conflict",
    `${what} is still used by the ${userKind}${count > 1 ? "s" : ""} ${names}.`,
  );
}

export function saved<T extends { id: string }>(kind: Kind, before: T | null, after: T): Change<T> {
  return { result: after, subject: `${kind}s/${after.id}`, before, after, documents: [CATALOG_DOCUMENT] };
}

/** Changes to several things as one, with one audit row. */
export function savedTogether<T extends { id: string }>(
  subject: string,
  changes: Change<T>[],
): Change<{ items: T[] }> {
  const side = (name: "before" | "after"): object =>
    Object.fromEntries(changes.map((change) => [change.result.id, change[name]]));
  const items = changes.map(({ result }) => result);
  return {
    result: { items },
    subject,
    before: side("before"),
    after: side("after"),
    documents: [CATALOG_DOCUMENT],
  };
}

export function removed(kind: Kind, before: { id: string }): Change<Deleted> {
  return { ...saved(kind, before, before), result: { id: before.id, deleted: true }, after: null };
}
