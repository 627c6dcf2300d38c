import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dataFolder, lockDataFolder, makePrivateFolder } from "../data-folder";

export type Size = "full" | "small";

export interface DemoKey {
  tenant: string;
  name: string;
  id: string;
  secret: string;
}

/** What a later start needs to carry on. */
export interface DemoState {
  size: Size;
  /** The first start, from which stories count their days back. */
  originMs: number;
  keys: DemoKey[];
}

const MARK = "this-is-a-demo";
const STATE = "demo.json";

/** Only a folder that a demo has marked is ever used or emptied. So is one whose history was broken off. */
export async function openFolder(given: string | undefined, reset: boolean): Promise<string> {
  const folder = given ? dataFolder(given) : `${dataFolder(undefined)}-demo`;
  makePrivateFolder(folder);
  if (readdirSync(folder).length > 0 && !existsSync(join(folder, MARK))) {
    throw new Error(`${folder} holds files that are not a demo's. Give --dir an empty or a new folder.`);
  }
  writeFileSync(join(folder, MARK), "`sluice demo --reset` deletes everything in this folder.\n");
  if (reset || !readState(folder)) {
    const unlock = await lockDataFolder(folder, () => {});
    rmSync(join(folder, STATE), { force: true });
    for (const name of readdirSync(folder)) {
      if (name !== MARK && name !== "lock") rmSync(join(folder, name), { recursive: true, maxRetries: 5 });
    }
    await unlock();
  }
  return folder;
}

export function readState(folder: string): DemoState | null {
  const file = join(folder, STATE);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as DemoState) : null;
}

export function saveState(folder: string, state: DemoState): void {
  const file = join(folder, STATE);
  writeFileSync(`${file}.draft`, JSON.stringify(state), { mode: 0o600, flush: true });
  renameSync(`${file}.draft`, file);
}
