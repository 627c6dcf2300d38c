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

export interface Author {
  actor: string;
  action: string;
}
