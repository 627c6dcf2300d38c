import type { Client } from "pg";
import { redisNowMs } from "@/lib/admission/clock";
import { describeRedis } from "@/lib/admission/installation";
import { messageOf } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { readSettings, requiredSetting, settings } from "@/lib/core/settings";
import { storeAuthorities } from "@/lib/stores/authorities";
import { infoField, redis } from "@/lib/stores/redis";
import { parseRedisUrl } from "@/lib/stores/redis-url";
import { besideInstallation } from "../commands/beside";
import { existingSecret } from "../data-folder";
import { checkRedis, reachRedis } from "../installation";
import { requireMigrated } from "../migrations";
import { withPostgres } from "../stores/postgres-client";
import * as data from "./data";
import { checkClock, fault, ok, type Finding } from "./findings";
import * as postgres from "./postgres";
import * as inRedis from "./redis";
import { checkMail, checkNode, checkPublicUrl, checkSettings, checkSso } from "./surroundings";

const TOPIC_WIDTH = 22;

/** Prints findings as they come, so that a store that hangs shows where. */
class Report {
  readonly counts = { ok: 0, warning: 0, fault: 0 };

  /** What `find` throws is a fault. True when there is none, so that what depends on it can be checked. */
  async check(topic: string, find: () => Finding[] | Promise<Finding[]>): Promise<boolean> {
    let findings: Finding[];
    try {
      findings = await find();
    } catch (error) {
      findings = [fault(messageOf(error).trim())];
    }
    for (const { level, text } of findings) {
      this.counts[level]++;
      console.log(`${level.padEnd(8)} ${topic.padEnd(TOPIC_WIDTH)} ${text}`);
    }
    return findings.every(({ level }) => level !== "fault");
  }
}

/** True when the database has this version's tables. */
async function examinePostgres(report: Report, client: Client): Promise<boolean> {
  const server = await postgres.readServerSettings(client);
  await report.check("Postgres", () => postgres.checkServer(server));
  await report.check("Postgres durability", () => postgres.checkDurability(server));
  await report.check("Postgres connections", () => postgres.checkConnections(client, server));
  await report.check("Postgres clock", () => postgres.checkPostgresClock(client));
  const migrated = (): Finding[] => [ok("All are applied.")];
  if (!(await report.check("Migrations", () => requireMigrated(client).then(migrated)))) return false;
  await report.check("Row-level security", () => postgres.checkRowSecurity(client));
  await report.check("Partitions", () => postgres.checkPartitions(client));
  return true;
}

async function examineRedis(report: Report, hasDatabase: boolean): Promise<void> {
  let info = "";
  await report.check("Redis", async () => {
    if (!settings().REDIS_URL)
      return [fault("None is running here. Run `sluice start`, or set REDIS_URL as for it.")];
    await reachRedis(await redis()).catch((error: Error) => {
      throw new Error(`${error.message} (check that it runs, and REDIS_URL)`);
    });
    info = await describeRedis(await redis());
    checkRedis(info);
    return [ok(`${infoField(info, "redis_version")}, and it does not evict.`)];
  });
  if (!info) return;
  const client = await redis();
  if (hasDatabase) await report.check("Redis owner", () => inRedis.checkOwner(client));
  await report.check("Redis persistence", () => inRedis.checkPersistence(info));
  await report.check("Redis memory", () => inRedis.checkMemory(info));
  await report.check("Redis clock", () => checkClock(() => redisNowMs(client)));
  await report.check("Workers", () => inRedis.checkWorkers(client));
  await report.check("Gateways", () => inRedis.checkGateways(client));
  await report.check("Journal", () => inRedis.checkJournal(client));
}

async function examineStores(report: Report, hasSecret: boolean): Promise<void> {
  let hasDatabase = false;
  await report.check("Postgres", () =>
    withPostgres(requiredSetting("DATABASE_URL"), (client) => examinePostgres(report, client)).then(
      (migrated) => ((hasDatabase = migrated), []),
      (error: Error) => [fault(`${error.message} (check that it runs, and DATABASE_URL)`)],
    ),
  );
  if (hasDatabase) {
    if (hasSecret && (await report.check("Secret", data.checkSecret)))
      await report.check("Providers' keys", data.checkCredentials);
    await report.check("Unpublished changes", data.checkPublishing);
    await report.check("Books", data.checkBooks);
  }
  await examineRedis(report, hasDatabase);
}

async function examine(report: Report): Promise<void> {
  await report.check("Node", () => checkNode(process.versions.node));
  const hasSettings = await report.check("Settings", () => {
    const given = readSettings();
    storeAuthorities();
    if (given.REDIS_URL) parseRedisUrl(given.REDIS_URL);
    return checkSettings(given);
  });
  if (!hasSettings) return;
  const hasSecret = await report.check("Secret", () => {
    process.env.SLUICE_SECRET = existingSecret(readSettings());
    return [];
  });
  await report.check("Stores", () =>
    besideInstallation(() => examineStores(report, hasSecret)).then(() => []),
  );
  await report.check("Public URL", checkPublicUrl);
  await report.check("Mail", checkMail);
  await report.check("Single sign-on", () => checkSso(settings().SLUICE_OIDC_ISSUER));
}

export async function doctor(): Promise<void> {
  log.level = "silent";
  const report = new Report();
  await examine(report);
  const { fault: faults, warning: warnings } = report.counts;
  console.log(`\nFaults: ${faults}. Warnings: ${warnings}.`);
  if (faults === 0) return;
  console.log("Checks that depend on a fault were left out, so run this again once it is mended.");
  process.exitCode = 1;
}
