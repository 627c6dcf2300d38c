import { randomBytes } from "node:crypto";
import { Redis } from "ioredis";
import { Pool } from "pg";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { startPrivateRedis } from "@/lib/runtime/stores/private-redis";
import { openDataKey } from "@/lib/stores/data-key";
import { db } from "@/lib/stores/postgres";
import { removeFolder, startCluster, TEMPLATE, temporaryFolder, urlWith } from "./cluster";
import { startRelay } from "./relay";

export type Stores = Awaited<ReturnType<typeof startStores>>;

function notCuttable(): never {
  throw new Error("Start the stack with `cuttable: true` to cut Postgres off.");
}

/** A migrated database and a Redis that belong to one test file. A `cuttable` Postgres is behind a relay, which costs CPU. */
export async function startStores({ cuttable = false } = {}) {
  const ownCluster = process.env.SLUICE_TEST_CLUSTER ? undefined : await startCluster();
  const clusterUrl = ownCluster?.url ?? process.env.SLUICE_TEST_CLUSTER!;
  const onCluster = (sql: string) => withPostgres(clusterUrl, (client) => client.query(sql));
  const database = `test_${randomBytes(8).toString("hex")}`;
  const folder = temporaryFolder();
  const [redisServer, relay] = await Promise.all([
    startPrivateRedis(folder),
    cuttable ? startRelay(Number(new URL(clusterUrl).port)) : undefined,
    onCluster(`CREATE DATABASE ${database} TEMPLATE ${TEMPLATE}`),
  ]);
  const databaseUrl = urlWith(clusterUrl, { pathname: database });
  const pg = new Pool({ connectionString: databaseUrl, max: 4 }).on("error", () => {});
  const redis = new Redis(redisServer.url, { retryStrategy: () => 50, maxRetriesPerRequest: null });
  redis.on("error", () => {});

  return {
    /** The settings that point Sluice at these stores. */
    env: {
      DATABASE_URL: relay ? urlWith(databaseUrl, { port: String(relay.port) }) : databaseUrl,
      REDIS_URL: redisServer.url,
      SLUICE_SECRET: randomBytes(32).toString("hex"),
      SLUICE_LEASE_MS: "4000",
      SLUICE_GRACE_MS: "0",
    },
    /** A superuser's connections, which go on working while Postgres is cut off from Sluice. */
    pg,
    /** Its commands wait while Redis is away. */
    redis,
    /** With SIGKILL, Redis has no chance to save. */
    stopRedis: (signal?: NodeJS.Signals) => redisServer.stop(signal),
    startRedis: async () => void (await redisServer.start()),
    async restartRedis(signal?: NodeJS.Signals) {
      await redisServer.stop(signal);
      await redisServer.start();
    },
    /** Empties Redis and leaves its connections open. */
    async wipeRedis() {
      await redis.pipeline().flushall().script("FLUSH").exec();
    },
    pauseRedis: () => redisServer.signal("SIGSTOP"),
    resumeRedis: () => redisServer.signal("SIGCONT"),
    cutPostgres: relay?.cut ?? notCuttable,
    restorePostgres: relay?.restore ?? notCuttable,
    async stop() {
      redis.disconnect();
      relay?.cut();
      await Promise.all([pg.end(), redisServer.stop("SIGKILL")]);
      await (ownCluster ? ownCluster.stop() : onCluster(`DROP DATABASE ${database} WITH (FORCE)`));
      removeFolder(folder);
    },
  };
}

/** For tests that call `lib/` in their own process. Settings are fixed at first use, so: once a file, and first. */
export async function useStoresInProcess(env: Record<string, string> = {}) {
  const stores = await startStores();
  Object.assign(process.env, stores.env, env);
  await openDataKey();
  // A test may yet change the database's defaults, which only new connections get.
  await db().$disconnect();
  return stores;
}
