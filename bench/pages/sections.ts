import { resolve } from "node:path";
import { onAllCores } from "../processes";
import type { Plan } from "../rounds";
import { measureInBrowser } from "./browser";
import { measureFixedRate } from "./fixed-rate";
import { measurePages } from "./pages";
import { isSeeded, seedFolder, withSeeded, type Seeded } from "./seeded";

interface Options {
  only: string;
  calls: string;
  samples: string;
  match: string;
  /** A smaller seeded folder. */
  against?: string;
}

/** The sections that share one seeded folder, which is seeded unless it has been. */
export async function measureSeeded(options: Options, plan: Plan, dataFolder: string): Promise<void> {
  const { only, match, against } = options;
  const folder = resolve(dataFolder);
  function timePages(seeded: Seeded): Promise<void> {
    const beside = (smaller?: Seeded): Promise<void> =>
      measurePages(Number(options.samples), match, seeded, smaller);
    return against ? withSeeded(resolve(against), beside) : beside();
  }
  const sections = Object.entries({
    "Seeded: Folder": async () => console.log(folder),
    "Seeded: Pages": () => withSeeded(folder, timePages),
    "Seeded: Browser": () =>
      onAllCores(() => withSeeded(folder, (seeded) => measureInBrowser(seeded, match))),
    // Last, because it adds calls.
    "Seeded: Fixed rate": () =>
      withSeeded(folder, (seeded) => measureFixedRate(seeded, plan), ["--roles", "dashboard"]),
  }).filter(([title]) => title.includes(only));
  if (sections.length === 0) return;
  if (against && !isSeeded(against))
    throw new Error(`Seed ${against} first, with --only Folder --calls N --keep ${against}`);
  if (!isSeeded(folder)) await seedFolder(folder, Number(options.calls));
  for (const [title, measure] of sections) {
    console.log(`\n${title}`);
    await measure();
  }
}
