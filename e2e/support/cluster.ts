import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { migrate } from "@/lib/runtime/migrations";
import { withPostgres } from "@/lib/runtime/stores/postgres-client";
import { startPrivatePostgres } from "@/lib/runtime/stores/private-postgres";

export const TEMPLATE = "migrated";

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), "sluice-test-"));
export const removeFolder = (folder: string) =>
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

export function urlWith(url: string, parts: { pathname?: string; port?: string }) {
  return Object.assign(new URL(url), parts).href;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A Postgres with a migrated database for tests to copy. */
export async function startCluster() {
  const folder = temporaryFolder();
  const postgres = await startPrivatePostgres(folder, {
    fsync: "off",
    max_connections: "400",
    shared_buffers: "256MB",
  });
  await withPostgres(postgres.url, (client) => client.query(`CREATE DATABASE ${TEMPLATE}`));
  await migrate(urlWith(postgres.url, { pathname: TEMPLATE }));
  return {
    url: postgres.url,
    server: postgres,
    async stop() {
      await postgres.stop();
      removeFolder(folder);
    },
  };
}
