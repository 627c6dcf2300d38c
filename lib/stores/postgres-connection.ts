import { Client, DatabaseError, type ClientConfig, type QueryConfig, type QueryResult } from "pg";
import { OneAtATime } from "@/lib/core/one-at-a-time";
import { storeAuthorities } from "./authorities";

const VERIFYING_MODES = ["prefer", "require", "verify-ca", "verify-full"];
const OWN_TLS_PARAMETERS = ["sslrootcert", "sslcert", "sslkey", "uselibpqcompat"];

/** Every `sslmode` that asks for TLS verifies the server. A URL that names its own files is left to `pg`. */
export function postgresAt(databaseUrl: string): ClientConfig {
  const url = URL.canParse(databaseUrl) ? new URL(databaseUrl) : undefined;
  if (
    !url ||
    !VERIFYING_MODES.includes(url.searchParams.get("sslmode") ?? "") ||
    OWN_TLS_PARAMETERS.some((name) => url.searchParams.has(name))
  ) {
    return { connectionString: databaseUrl };
  }
  // `pg` would let the URL's mode replace the whole of `ssl`.
  url.searchParams.delete("sslmode");
  return { connectionString: url.href, ssl: storeAuthorities() };
}

type Statement = string | QueryConfig;
type Callback = (error: unknown, result?: QueryResult) => void;

/**
 * A connection on which Sluice's settings hold. They are not startup parameters, which PgBouncer refuses or
 * drops. A session of our own gets them once. Behind a pooler each transaction may run in another session,
 * which others use next, so each transaction sets them for itself and a lone statement is given one.
 */
export class Connection extends Client {
  /** Only behind a pooler. */
  private opening?: string;
  private inTransaction = false;
  /** Prisma sends a transaction's statements side by side, and `pg` wants them in turn. */
  private readonly statements = new OneAtATime();
  declare private readonly processID: number;

  async configure(timeoutMs: number): Promise<void> {
    const { rows } = await this.send(
      "SELECT pg_backend_pid() AS pid, current_setting('synchronous_commit') AS commits",
    );
    const settings = [
      // Prisma's adapter takes every timestamp for UTC, whatever offset Postgres sends.
      "TimeZone = 'UTC'",
      "DateStyle = 'ISO'",
      // Compiling a report's statement takes longer than running it.
      "jit = off",
      `statement_timeout = ${timeoutMs}`,
      // A machine that vanishes would otherwise keep its locks until TCP gives up, hours later.
      `idle_in_transaction_session_timeout = ${2 * timeoutMs}`,
      // Whoever waits for a lock must then see what its holder wrote.
      "default_transaction_isolation = 'read committed'",
      // The journal forgets a call once its booking has committed.
      ...(rows[0].commits === "off" ? ["synchronous_commit = on"] : []),
    ];
    // A pooler greets its clients with a process id of its own making.
    if (rows[0].pid === this.processID) await this.send(settings.map((each) => `SET ${each}`).join("; "));
    else
      this.opening = [
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        ...settings.map((each) => `SET LOCAL ${each}`),
      ].join("; ");
  }

  /** In the two forms that the pool, Prisma and we use, which TypeScript cannot match to the ten overloads. */
  override query(statement: unknown, values?: unknown, callback?: unknown): never {
    const result = this.statements.run("all", () =>
      this.run(statement as Statement, values as unknown[] | undefined),
    );
    const done = callback as Callback | undefined;
    return (done ? void result.then((answer) => done(undefined, answer), done) : result) as never;
  }

  private async run(statement: Statement, values?: unknown[]): Promise<QueryResult> {
    if (!this.opening) return this.send(statement, values);
    const text = typeof statement === "string" ? statement : statement.text;
    if (this.inTransaction) {
      this.inTransaction = text !== "COMMIT" && text !== "ROLLBACK";
      return this.send(statement, values);
    }
    this.inTransaction = text === "BEGIN";
    const begun = await this.send(this.opening);
    if (this.inTransaction) return begun;
    const result = await this.send(statement, values).catch(async (error: unknown) => {
      // A pooler closes the session of a client that leaves within a transaction.
      if (error instanceof DatabaseError) await this.send("ROLLBACK").catch(() => {});
      throw error;
    });
    await this.send("COMMIT");
    return result;
  }

  private send(statement: Statement, values?: unknown[]): Promise<QueryResult> {
    return super.query(statement, values).catch((error: Error) => {
      // Prisma would hand it back to the pool, perhaps with its transaction still open.
      if (error.message === "Query read timeout") void this.end();
      throw error;
    });
  }
}
