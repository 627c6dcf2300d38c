import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeAuditRows } from "@/lib/audit/rows";
import { newSecret } from "@/lib/core/ids";
import { readSettings, SHORTEST_SECRET } from "@/lib/core/settings";
import { addSecret, dropOlderSecrets, type SecretCounts } from "@/lib/stores/data-key";
import { db, type Transaction } from "@/lib/stores/postgres";
import { besideInstallation } from "./beside";
import { dataFolder, existingSecret } from "../data-folder";

function audited(action: string, change: (tx: Transaction) => Promise<SecretCounts>): Promise<SecretCounts> {
  return db().$transaction(async (tx) => {
    const counts = await change(tx);
    await writeAuditRows(tx, { actor: "command-line", action }, [{ ...counts, subject: "installation" }]);
    return counts;
  });
}

/** Lets a second secret open the database. A secret that Sluice keeps in its file is replaced there. */
export async function rotateSecret(): Promise<void> {
  const given = readSettings();
  const secret = existingSecret(given);
  const next = given.SLUICE_NEW_SECRET ?? (given.SLUICE_SECRET ? "" : newSecret());
  if (next.length < SHORTEST_SECRET || next === secret || next !== next.trim()) {
    throw new Error(
      `Set SLUICE_NEW_SECRET to a new secret of at least ${SHORTEST_SECRET} characters, with no space around it, as from: openssl rand -hex 32`,
    );
  }
  await besideInstallation(
    async () => void (await audited("secret.rotate", (tx) => addSecret(tx, secret, next))),
  );
  if (given.SLUICE_SECRET) {
    console.log("Both secrets now work. Give each process the new one as SLUICE_SECRET, in any order.");
    console.log(
      "The old one can go once nothing would start with it: run `sluice secret retire` with the new one.",
    );
    return;
  }
  const file = join(dataFolder(given.SLUICE_DATA_DIR), "secret");
  writeFileSync(`${file}.new`, `${next}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
  console.log(`The new secret is in ${file}. Once you have a copy of it, run \`sluice secret retire\`.`);
}

export async function retireSecrets(): Promise<void> {
  const secret = existingSecret(readSettings());
  await besideInstallation(async () => {
    const { before } = await audited("secret.retire", (tx) => dropOlderSecrets(tx, secret));
    console.log(
      before.secrets > 1
        ? "Only this secret opens the database now. Backups from before the rotation still need the old one."
        : "This is the only secret already.",
    );
  });
}
