import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import which from "which";
import { messageOf } from "@/lib/core/errors";
import { readSettings } from "@/lib/core/settings";

export const runProgram = promisify(execFile);
export const IS_ROOT = process.getuid?.() === 0;

/** The stores get none of our environment, which holds secrets. */
export const STORE_ENV: NodeJS.ProcessEnv = { NODE_ENV: "production", LC_ALL: "C", PATH: process.env.PATH };

export interface Account {
  uid: number;
  gid: number;
}

/** A server program that a private store needs. */
interface Need {
  title: string;
  commands: string[];
  /** Judges a candidate by its path and by what `--version` prints. */
  accepts(program: string, version: string): boolean;
  /** Who must be able to run it, if not this user. */
  account?: Account;
  packages: { conda: string; apt: string; brew: string };
}

/** Each holds one folder per version or formula, with a bin/ that is usually not on PATH. */
const SHELVES = [
  "/usr/lib/postgresql",
  "/opt/homebrew/opt",
  "/usr/local/opt",
  "/home/linuxbrew/.linuxbrew/opt",
];
const FINISHED = ".finished";

/** Root's home is closed to the user that Postgres runs as, so root's cache is the machine's. */
export function cacheFolder(): string {
  const own = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluice");
  return resolve(readSettings().SLUICE_CACHE_DIR ?? (IS_ROOT ? "/var/cache/sluice" : own));
}

function foldersIn(shelf: string): string[] {
  if (!existsSync(shelf)) return [];
  const newestFirst = readdirSync(shelf).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  return newestFirst.map((name) => join(shelf, name));
}

async function find(need: Need): Promise<string | undefined> {
  const cached = foldersIn(cacheFolder()).filter((prefix) => existsSync(join(prefix, FINISHED)));
  const prefixes = [...SHELVES.flatMap(foldersIn), ...cached];
  const candidates = need.commands.flatMap((command) => [
    ...(which.sync(command, { all: true, nothrow: true }) ?? []),
    ...prefixes.map((prefix) => join(prefix, "bin", command)).filter(existsSync),
  ]);
  for (const program of candidates) {
    const answer = await runProgram(program, ["--version"], {
      cwd: "/",
      env: STORE_ENV,
      ...need.account,
    }).catch(() => null);
    if (answer && need.accepts(program, answer.stdout)) return program;
  }
  return undefined;
}

async function installWithConda(conda: string, need: Need): Promise<void> {
  const prefix = join(cacheFolder(), need.packages.conda.replace(">=", "-from-").replace("=", "-"));
  console.log(`Getting ${need.title} from conda-forge into ${prefix}...`);
  // The programs are public builds, and another user may have to run them.
  const umask = process.umask(0o022);
  try {
    mkdirSync(cacheFolder(), { recursive: true });
  } finally {
    process.umask(umask);
  }
  const release = await lock(prefix, { realpath: false, retries: { retries: 900, factor: 1 } });
  try {
    if (existsSync(join(prefix, FINISHED))) return;
    rmSync(prefix, { recursive: true, force: true });
    const create = [
      "create",
      "-qy",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      need.packages.conda,
    ];
    await runProgram("/bin/sh", ["-c", 'umask 022 && exec "$@"', "sh", conda, ...create]);
    writeFileSync(join(prefix, FINISHED), "");
  } finally {
    await release();
  }
}

async function installWithApt(apt: string, need: Need): Promise<void> {
  console.log(`Installing ${need.title} with apt...`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  await runProgram(apt, ["update"], { env });
  await runProgram(apt, ["install", "-y", "--no-install-recommends", need.packages.apt], { env });
}

async function installWithBrew(brew: string, need: Need): Promise<void> {
  console.log(`Installing ${need.title} with Homebrew...`);
  await runProgram(brew, ["install", need.packages.brew]);
}

function lineToRun({ packages }: Need): string {
  if (process.platform === "darwin") return `brew install ${packages.brew}`;
  if (existsSync("/etc/debian_version")) return `sudo apt-get install ${packages.apt}`;
  return `conda install -c conda-forge '${packages.conda}'`;
}

/** The path of a program that meets the need: one on the machine, else one installed now. */
export async function obtainProgram(need: Need, setting?: string): Promise<string> {
  const installers = [
    { commands: ["micromamba", "mamba", "conda"], install: installWithConda },
    IS_ROOT
      ? { commands: ["apt-get"], install: installWithApt }
      : { commands: ["brew"], install: installWithBrew },
  ];
  let program = await find(need);
  for (const { commands, install } of installers) {
    const installer = commands.map((command) => which.sync(command, { nothrow: true })).find(Boolean);
    if (program || !installer) continue;
    await install(installer, need).catch((error) => console.log(`That failed. ${messageOf(error)}`));
    program = await find(need);
  }
  if (program) return program;
  throw new Error(
    `Sluice needs ${need.title} and found none that it can run. ${setting ? `Set ${setting} to a server of your own, or run` : "Run"}:\n\n  ${lineToRun(need)}\n`,
  );
}
