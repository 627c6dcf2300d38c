import type { Change } from "@/lib/audit/change";
import type { StoredFile } from "@/lib/batches/files";
import { can, type Permission, type Principal } from "@/lib/contracts/permissions";
import type { ChangeRoute, Output, ParsedInput, Route } from "@/lib/contracts/route";
import type { RouteId, Routes } from "@/lib/contracts/routes";
import { SluiceError } from "@/lib/core/errors";
import { withTenant, type Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";

/** What a route's preflight hands to its handler. */
export type Prepared<Id extends RouteId> = Id extends "uploadBatchFile"
  ? StoredFile
  : Id extends "createBatch"
    ? string
    : void;

/** A route that changes something gets a transaction, and must hand back the makings of its audit row. */
type Handler<R extends Route, Preflight> = R extends ChangeRoute
  ? (input: ParsedInput<R> & { prepared: Preflight }, tx: Transaction) => Promise<Change<Output<R>>>
  : (input: ParsedInput<R>) => Promise<Output<R>>;

export type Handlers = { [Id in RouteId]: Handler<Routes[Id], Prepared<Id>> };

/** Reads under row-level security, for a tenant that exists. */
export function inTenant<T>(
  tenantId: string,
  read: (tx: Transaction, tenantId: string) => Promise<T>,
): Promise<T> {
  return withTenant(tenantId, async (tx) => {
    await requireTenant(tx, tenantId);
    return read(tx, tenantId);
  });
}

/** The handler of a route that reads with `inTenant`, and has a query. */
export function forTenant<Query, T>(
  read: (tx: Transaction, tenantId: string, query: Query) => Promise<T>,
): (input: { params: { tenant: string }; query: Query }) => Promise<T> {
  return ({ params, query }) => inTenant(params.tenant, (tx, tenantId) => read(tx, tenantId, query));
}

/** For a request that reaches beyond its route's own permission. `field` is the input that does. */
export function requireAlso(
  principal: Principal,
  permissions: Permission[],
  { tenant, field }: { tenant?: string; field?: string } = {},
): void {
  const lacking = permissions.find((permission) => !can(principal, permission, tenant));
  if (!lacking) return;
  throw new SluiceError(
    "forbidden",
    `${field ?? "This"} also needs ${lacking}, which you do not have here.`,
    field,
  );
}
