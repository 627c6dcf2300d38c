/** What every change hands back, so that none can commit without its audit row and its outbox rows. */
export interface Change<T> {
  /** The caller's answer. It alone may hold a secret. */
  result: T;
  /** What changed, as its path in the management API. */
  subject: string;
  tenantId?: string;
  before: object | null;
  after: object | null;
  /** The published documents that the change touches. */
  documents: string[];
  /** Of a change in bulk: each gets its own audit row and outbox rows. */
  parts?: Change<unknown>[];
  /** For what cannot be rolled back, such as mail. If it throws, the change stands and the caller gets the error. */
  afterCommit?: () => Promise<void>;
}

/** All that an audit row needs, for what is recorded without being a route's change. */
export type Audited = Pick<Change<unknown>, "subject" | "tenantId" | "before" | "after">;

export type Place = Pick<Change<unknown>, "subject" | "tenantId" | "documents">;

/** Of something that is a tenant's or, with null, the operator's, and that gateways need not know of. */
export function changeAt(tenantId: string | null, path: string): Place {
  return {
    subject: tenantId ? `tenants/${tenantId}/${path}` : path,
    tenantId: tenantId ?? undefined,
    documents: [],
  };
}

export interface Author {
  actor: string;
  action: string;
}
