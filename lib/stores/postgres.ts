import { PrismaPg } from "@prisma/adapter-pg";
import { Pool, TypeOverrides, types as pgTypes, type PoolConfig } from "pg";
import { log } from "@/lib/core/log";
import { requiredSetting } from "@/lib/core/settings";
import { singleton } from "@/lib/core/singleton";
import { MINUTE_MS } from "@/lib/core/time";
import { Prisma, PrismaClient } from "./generated/client";
import { Connection, postgresAt } from "./postgres-connection";

export type Transaction = Prisma.TransactionClient;

/** The raw statements of a transaction, whether it is Prisma's or a `bulkTransaction`. */
export interface Statements {
  $queryRaw<Rows>(sql: TemplateStringsArray, ...values: unknown[]): Promise<Rows>;
  $executeRaw(sql: TemplateStringsArray, ...values: unknown[]): Promise<unknown>;
}

/** For a JSON column that may be null, which Prisma would otherwise fill with JSON's null. */
export function orDbNull<T>(value: T | null): T | typeof Prisma.DbNull {
  return value === null ? Prisma.DbNull : value;
}

/** Postgres's classes for a bad value and a broken constraint: the same rows would fail again. */
export function isAboutTheData(error: unknown): boolean {
  return /^2[23]/.test((error as { code?: string }).code ?? "");
}

const onError = (error: Error): void => log.warn({ cause: error.message }, "A Postgres connection broke");

function poolOptions(maxConnections: number, timeoutMs: number): PoolConfig {
  return {
    ...postgresAt(requiredSetting("DATABASE_URL")),
    Client: Connection,
    onConnect: (client) => (client as Connection).configure(timeoutMs),
    max: maxConnections,
    connectionTimeoutMillis: 5000,
    query_timeout: timeoutMs + 5000,
  };
}

function connect(maxConnections: number, timeoutMs: number): PrismaClient {
  const adapter = new PrismaPg(poolOptions(maxConnections, timeoutMs), {
    onPoolError: onError,
    onConnectionError: onError,
  });
  return new PrismaClient({ adapter, transactionOptions: { maxWait: 10_000, timeout: 2 * timeoutMs } });
}

function rawPool(maxConnections: number): Pool {
  const types = new TypeOverrides();
  types.setTypeParser(pgTypes.builtins.INT8, BigInt);
  return new Pool({ ...poolOptions(maxConnections, 30_000), types, allowExitOnIdle: true })
    .on("error", () => {})
    .on("connect", (client) => client.on("error", onError));
}

const bulkPool = singleton("bulkPool", () => rawPool(2));
const filesPool = singleton("filesPool", () => rawPool(4));

/** For booking, whose parameters run to megabytes, each of which Prisma would encode and decode once more. */
export function bulkTransaction<T>(work: (tx: Statements) => Promise<T>): Promise<T> {
  return rawTransaction(bulkPool(), work);
}

/** The same for batches' files and results, on connections of their own, so that no upload holds up booking. */
export function filesTransaction<T>(work: (tx: Statements) => Promise<T>): Promise<T> {
  return rawTransaction(filesPool(), work);
}

async function rawTransaction<T>(pool: Pool, work: (tx: Statements) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  const run = async <Rows>(sql: TemplateStringsArray, ...values: unknown[]): Promise<Rows> =>
    (
      await client.query(
        sql.reduce((text, piece, index) => `${text}$${index}${piece}`),
        values,
      )
    ).rows as Rows;
  try {
    await client.query("BEGIN");
    const result = await work({ $queryRaw: run, $executeRaw: run });
    await client.query("COMMIT");
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, even when the connection is what failed.
    client.release(true);
    throw error;
  }
}

export const db = singleton("db", () => connect(10, 30_000));

/** For a change, which may cover thousands of tenants. Each statement and each pause keeps its own limit. */
export function changeTransaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
  return db().$transaction(work, { timeout: 10 * MINUTE_MS });
}

/** A pool of its own, so that charts and lists can never starve booking or an admin's change. */
export const reportsDb = singleton("reportsDb", () => connect(4, 15_000));

/** For requests that name a stored object. Their clients are waiting, so it gives up soon. */
export const gatewayDb = singleton("gatewayDb", () => connect(4, 5000));

export const CACHE_TIMEOUT_MS = 1000;

function cachePool(maxConnections: number): Pool {
  const timeouts = { connectionTimeoutMillis: CACHE_TIMEOUT_MS, query_timeout: CACHE_TIMEOUT_MS };
  return new Pool({
    ...poolOptions(maxConnections, CACHE_TIMEOUT_MS),
    ...timeouts,
    allowExitOnIdle: true,
  }).on("error", onError);
}

/** For the response cache, which would sooner miss than wait. Its writers take turns, so they must not hold up its readers. */
export const cacheReads = singleton("cacheReads", () => cachePool(3));
export const cacheWrites = singleton("cacheWrites", () => cachePool(1));

/** For checking the books and recounting spends, where one statement may read millions of calls. */
export const booksDb = singleton("booksDb", () => connect(4, 600_000));

/** Runs a report under row-level security: a query that forgets its tenant still sees only this one. */
export function withTenant<T>(tenantId: string, read: (tx: Transaction) => Promise<T>): Promise<T> {
  return reportsDb().$transaction(async (tx) => {
    await tx.$executeRaw`SELECT set_config('role', 'sluice_tenant', true), set_config('app.tenant', ${tenantId}, true)`;
    return read(tx);
  });
}

export async function closePostgres(): Promise<void> {
  await Promise.all([
    bulkPool().end(),
    filesPool().end(),
    cacheReads().end(),
    cacheWrites().end(),
    db().$disconnect(),
    reportsDb().$disconnect(),
    gatewayDb().$disconnect(),
    booksDb().$disconnect(),
  ]);
}
