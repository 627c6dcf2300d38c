import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { recoverAdmin } from "@/lib/api/people/resets";
import { readSettings } from "@/lib/core/settings";
import { closePostgres } from "@/lib/stores/postgres";
import { dataFolder, isDataFolderLocked, lockDataFolder } from "./data-folder";
import { startPrivatePostgres } from "./stores/private-postgres";

/** That of the Sluice that is running in this folder, or else started for the occasion. */
async function withPrivatePostgres(folder: string, work: () => Promise<void>): Promise<void> {
  if (!existsSync(join(folder, "postgres"))) {
    throw new Error(
      `There is no database in ${folder}. Set DATABASE_URL or SLUICE_DATA_DIR as for \`sluice start\`.`,
    );
  }
  if (await isDataFolderLocked(folder)) {
    process.env.DATABASE_URL =
      /^DATABASE_URL=(.*)$/m.exec(readFileSync(join(folder, "stores.env"), "utf8"))?.[1] ?? "";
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

export async function recover(email: string): Promise<void> {
  async function printLink(): Promise<void> {
    try {
      const { url } = await recoverAdmin(email);
      console.log(
        `${email} is an admin. This link sets the password, and works once within an hour:\n\n  ${url}\n`,
      );
    } finally {
      await closePostgres();
    }
  }
  const given = readSettings();
  return given.DATABASE_URL ? printLink() : withPrivatePostgres(dataFolder(given.SLUICE_DATA_DIR), printLink);
}
