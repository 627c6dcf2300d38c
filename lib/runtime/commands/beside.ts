import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readSettings } from "@/lib/core/settings";
import { closePostgres } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { dataFolder, isDataFolderLocked, lockDataFolder } from "../data-folder";
import { startPrivatePostgres } from "../stores/private-postgres";

/** That of the Sluice that is running in this folder, or else started for the occasion. */
async function withPrivatePostgres(folder: string, work: () => Promise<void>): Promise<void> {
  if (!existsSync(join(folder, "postgres"))) {
    throw new Error(
      `There is no database in ${folder}. Set DATABASE_URL or SLUICE_DATA_DIR as for \`sluice start\`.`,
    );
  }
  if (await isDataFolderLocked(folder)) {
    Object.assign(process.env, parseEnv(readFileSync(join(folder, "stores.env"), "utf8")));
    return work();
  }
  const unlock = await lockDataFolder(folder, () => process.exit(1));
  try {
    const postgres = await startPrivatePostgres(folder);
    process.env.DATABASE_URL = postgres.url;
    await work().finally(() => postgres.stop());
  } finally {
    await unlock();
  }
}

/** For a command that works on an installation, whether or not it is running. A stopped one's private Redis stays off. */
export function besideInstallation(command: () => Promise<void>): Promise<void> {
  const work = (): Promise<void> =>
    command().finally(() => Promise.all([closePostgres(), process.env.REDIS_URL && closeRedis()]));
  const given = readSettings();
  return given.DATABASE_URL ? work() : withPrivatePostgres(dataFolder(given.SLUICE_DATA_DIR), work);
}
