import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { totalmem } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { keptSecret, makePrivateFolder } from "../data-folder";
import { withPostgres } from "./postgres-client";
import { IS_ROOT, obtainProgram, runProgram, STORE_ENV, type Account } from "./programs";
import { freePort, labelOf, processIn, StoreProcess } from "./store-process";

export const OLDEST_MAJOR = 15;
const USER = "sluice";

const MEMORY_MB = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20;

/** An eighth of memory, within bounds. One report on a large tenant can touch 500 MB of pages. */
const BUFFERS_MB = Math.round(Math.min(1024, Math.max(256, MEMORY_MB / 8)));

/** For a steady stream of inserts. Durability stays at its default: a commit waits for the disk. */
const SETTINGS = {
  listen_addresses: "127.0.0.1",
  unix_socket_directories: "",
  timezone: "UTC",
  max_connections: "200",
  shared_buffers: `${BUFFERS_MB}MB`,
  work_mem: "16MB",
  max_wal_size: "4GB",
  random_page_cost: "1.1",
  jit: "off",
  log_checkpoints: "off",
};

/** A cluster's folder, and how its server gets there. */
interface Home {
  folder: string;
  /** The same folder, as the server names it. */
  path: string;
  inherited: number[];
  account?: Account;
}

export async function unprivilegedAccount(): Promise<Account> {
  for (const name of ["sluice", "postgres", "nobody"]) {
    const ids = await Promise.all(["-u", "-g"].map((flag) => runProgram("id", [flag, name]))).catch(
      () => null,
    );
    if (ids) return { uid: Number(ids[0]!.stdout), gid: Number(ids[1]!.stdout) };
  }
  throw new Error("Postgres does not run as root, and there is no other user. Run: useradd --system sluice");
}

/**
 * Postgres refuses to run as root, and the user that it runs as instead cannot pass through root's closed
 * folders. It is handed its own folder as an open descriptor, so that nobody's permissions need loosening.
 */
async function openHome(folder: string): Promise<Home> {
  makePrivateFolder(folder);
  if (!IS_ROOT) return { folder, path: folder, inherited: [] };
  if (process.platform !== "linux") throw new Error("Run Sluice as an ordinary user, or set DATABASE_URL.");
  const owner = fs.statSync(folder);
  const account = owner.uid === 0 ? await unprivilegedAccount() : { uid: owner.uid, gid: owner.gid };
  // Files that root copied or restored from a backup are root's.
  if (owner.uid === 0) await runProgram("chown", ["-hR", `${account.uid}:${account.gid}`, folder]);
  return { folder, path: "/proc/self/fd/3", inherited: [fs.openSync(folder, "r")], account };
}

function initdbBeside(postgres: string): string {
  return join(dirname(fs.realpathSync(postgres)), "initdb");
}

/** Only the major version that made a cluster can read it. */
function obtainPostgres({ folder, account }: Home): Promise<string> {
  const versionFile = join(folder, "data", "PG_VERSION");
  const major = fs.existsSync(versionFile) ? Number(fs.readFileSync(versionFile, "utf8")) : undefined;
  const accepts = (program: string, version: string): boolean => {
    const found = Number(/\) (\d+)/.exec(version)?.[1]);
    return major ? found === major : found >= OLDEST_MAJOR && fs.existsSync(initdbBeside(program));
  };
  const packages = major
    ? { conda: `postgresql=${major}`, apt: `postgresql-${major}`, brew: `postgresql@${major}` }
    : { conda: `postgresql>=${OLDEST_MAJOR}`, apt: "postgresql", brew: "postgresql@17" };
  const title = `Postgres ${major ?? `${OLDEST_MAJOR} or later`}`;
  return obtainProgram({ title, commands: ["postgres"], accepts, account, packages }, "DATABASE_URL");
}

/** Made under another name first, so that an interrupted attempt is never taken for a cluster. */
async function createCluster(
  postgres: string,
  { folder, path, inherited, account }: Home,
  password: string,
): Promise<void> {
  for (const abandoned of fs.readdirSync(folder).filter((name) => name.startsWith("draft-"))) {
    fs.rmSync(join(folder, abandoned), { recursive: true, force: true, maxRetries: 5 });
  }
  const draft = fs.mkdtempSync(join(folder, "draft-"));
  const draftPath = draft.replace(folder, path);
  fs.writeFileSync(join(draft, "password"), password);
  if (account)
    for (const made of [join(draft, "password"), draft]) fs.chownSync(made, account.uid, account.gid);
  const args = [
    `--pgdata=${draftPath}/data`,
    `--pwfile=${draftPath}/password`,
    `--username=${USER}`,
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--locale=C",
    `--lc-ctype=${process.platform === "darwin" ? "en_US" : "C"}.UTF-8`,
  ];
  try {
    const initdb = spawn(initdbBeside(postgres), args, {
      ...account,
      cwd: "/",
      env: STORE_ENV,
      stdio: ["ignore", "ignore", "pipe", ...inherited],
    });
    const [[status], complaint] = await Promise.all([once(initdb, "close"), text(initdb.stderr!)]);
    if (status !== 0) throw new Error(`The private Postgres could not be created. ${complaint}`);
    fs.renameSync(join(draft, "data"), join(folder, "data"));
  } finally {
    fs.rmSync(draft, { recursive: true });
  }
}

/** `overrides` are further server settings. */
export async function startPrivatePostgres(
  dataFolder: string,
  overrides: Record<string, string> = {},
): Promise<StoreProcess> {
  const outer = join(dataFolder, "postgres");
  const password = keptSecret(outer, "password");
  const home = await openHome(join(outer, "cluster"));
  const program = await obtainPostgres(home);
  if (!fs.existsSync(join(home.folder, "data"))) await createCluster(program, home, password);

  const port = await freePort();
  const label = labelOf(home.folder);
  const url = `postgresql://${USER}:${password}@127.0.0.1:${port}/postgres`;
  const pidFile = join(home.folder, "data", "postmaster.pid");
  const settings = Object.entries({ cluster_name: label, port, ...SETTINGS, ...overrides });
  return new StoreProcess({
    title: "Postgres",
    url,
    program,
    args: ["-D", `${home.path}/data`, ...settings.map(([name, value]) => `--${name}=${value}`)],
    options: { ...home.account, cwd: "/", env: STORE_ENV },
    inherited: home.inherited,
    logFile: join(outer, "log"),
    pidFile,
    label,
    // Postgres would take any process that has its old id for a running copy of itself.
    async prepare() {
      if (!(await processIn(pidFile)).command.includes("postgres")) fs.rmSync(pidFile, { force: true });
    },
    probe: () => withPostgres(url, (client) => client.query("SELECT")),
  }).start();
}
