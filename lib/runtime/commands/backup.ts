import { randomUUID } from "node:crypto";
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { unpublish } from "@/lib/admission/documents";
import { hasLiveGateways } from "@/lib/admission/installation";
import { writeAuditRows } from "@/lib/audit/rows";
import { messageOf } from "@/lib/core/errors";
import { readSettings, requiredSetting } from "@/lib/core/settings";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis, redis } from "@/lib/stores/redis";
import { besideInstallation } from "./beside";
import { existingSecret } from "../data-folder";
import { completeEnvironment } from "../environment";
import { joinInstallation } from "../installation";
import type { Lifetime } from "../lifetime";
import { runDumpProgram } from "../stores/dump-programs";
import { withPostgres } from "../stores/postgres-client";

/** Roles belong to the cluster, so no dump has the one that row-level security is granted to. */
const TENANT_ROLE = `DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'sluice_tenant') THEN CREATE ROLE sluice_tenant NOLOGIN; END IF;
  BEGIN
    SET LOCAL ROLE sluice_tenant;
    RESET ROLE;
  EXCEPTION WHEN insufficient_privilege THEN GRANT sluice_tenant TO CURRENT_USER;
  END;
EXCEPTION WHEN insufficient_privilege THEN
  RAISE 'Sluice needs a role for row-level security. As a superuser, run: CREATE ROLE sluice_tenant; GRANT sluice_tenant TO %;', current_user;
END $$`;

function audit(action: string, file: string): Promise<void> {
  return writeAuditRows(db(), { actor: "command-line", action }, [
    { subject: "installation", before: null, after: { file } },
  ]);
}

/** One snapshot of Postgres, so the books in it agree however many calls are running. */
export async function backUp(path: string): Promise<void> {
  const file = resolve(path);
  if (existsSync(file)) throw new Error(`${file} exists already. Choose another name.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);
  await besideInstallation(async () => {
    // Under another name until it is whole, and only ever for its owner's eyes.
    const draft = `${file}.${randomUUID()}.partial`;
    writeFileSync(draft, "", { mode: 0o600 });
    try {
      const args = ["--format=custom", "--no-unlogged-table-data", `--file=${draft}`];
      await runDumpProgram("pg_dump", requiredSetting("DATABASE_URL"), args);
      await audit("backup.make", file);
      renameSync(draft, file);
    } finally {
      rmSync(draft, { force: true });
    }
  });
  console.log(`Wrote ${file} (${(statSync(file).size / 1e6).toFixed(1)} MB).`);
  console.log("It can be restored only with today's SLUICE_SECRET, which it does not hold. Keep that too.");
}

function prepareDatabase(url: string): Promise<void> {
  return withPostgres(url, async (client) => {
    const { rows } = await client.query(
      "SELECT tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') LIMIT 1",
    );
    if (rows[0]) {
      throw new Error(
        `The database is not empty: it has the table ${rows[0].tablename}. Set DATABASE_URL to a new database, or SLUICE_DATA_DIR to a new folder.`,
      );
    }
    await client.query(TENANT_ROLE);
  });
}

export async function restore(lifetime: Lifetime, path: string): Promise<void> {
  const file = resolve(path);
  if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
  const given = readSettings();
  existingSecret(given);
  await completeEnvironment(lifetime, given);
  lifetime.atEnd(() => Promise.all([closePostgres(), closeRedis()]));
  const url = requiredSetting("DATABASE_URL");
  await prepareDatabase(url);
  const client = await redis();
  if (await hasLiveGateways(client)) {
    throw new Error(
      "Gateways are using the Redis at REDIS_URL. Stop every process first, or give this copy a Redis of its own.",
    );
  }
  // Before too, so that no interruption leaves the old ledger beside newer balances.
  await unpublish(client);
  await runDumpProgram("pg_restore", url, ["--single-transaction", "--no-owner", file]);
  await withPostgres(url, (postgres) => postgres.query("ANALYZE"));
  await unpublish(client);
  await audit("backup.restore", file);
  await joinInstallation().catch((error: unknown) => {
    throw new Error(`The database is restored, but Sluice would not start. ${messageOf(error)}`);
  });
  console.log(`Restored ${file}. Start Sluice: it admits calls once a worker has refilled Redis.`);
}
