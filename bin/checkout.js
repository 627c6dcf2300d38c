// Brings a checkout up to date. This runs before anything is installed, so it imports only from Node.
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bundle, ROOT, run, runTool } from "./commands.js";
import { makePortable } from "./portable.js";

/**
 * @typedef {object} Step
 * @property {string} doing
 * @property {string[]} sources Files and folders that the result depends on.
 * @property {string} output The folder of the result, which also keeps the stamp of its sources.
 * @property {() => void | Promise<void>} make
 */

const BUILD_LOCK = ".building";
const NEVER_A_SOURCE = /\.test\.ts$|^lib\/stores\/generated\//;
const SHARED_SOURCES = ["package-lock.json", "tsconfig.json", "prisma/schema", "lib"];

/** Prisma would fetch this from its own host, which not every network reaches. Nothing here runs it. */
const WITHOUT_SCHEMA_ENGINE = { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };

/** @type {Step} */
const DATABASE_CLIENT = {
  doing: "Generating the database client",
  sources: ["package-lock.json", "prisma/schema"],
  output: "lib/stores/generated",
  make: () => runTool("prisma", ["generate"], { quiet: true, env: WITHOUT_SCHEMA_ENGINE }),
};

/** @type {Step} */
const SERVER = {
  doing: "Building the server",
  sources: [...SHARED_SOURCES, "bin/commands.js"],
  output: "dist",
  async make() {
    // As deep as lib/runtime, so that the code finds the package's root from either place.
    const files = await bundle(["lib/runtime/cli.ts"], "dist/runtime");
    // Earlier builds' files stay for a Sluice that is still running on them, but are not packed.
    const ignored = ["*", ...files.map((file) => `!${basename(file)}`)];
    writeFileSync(join(ROOT, "dist/runtime/.npmignore"), ignored.join("\n"));
  },
};

/** @type {Step} */
const API_REFERENCE = {
  doing: "Copying the API reference's viewer",
  sources: ["package-lock.json"],
  output: "public/reference",
  make: () =>
    cpSync(
      join(ROOT, "node_modules/@scalar/api-reference/dist/browser/standalone.js"),
      join(ROOT, "public/reference/viewer.js"),
    ),
};

/** @type {Step} */
const DASHBOARD = {
  doing: "Building the dashboard",
  sources: [
    ...SHARED_SOURCES,
    "app",
    "components",
    "proxy.ts",
    "instrumentation.ts",
    "next.config.js",
    "postcss.config.mjs",
    "bin/inline-loader.js",
    "bin/portable.js",
  ],
  output: ".next",
  make: () => {
    const SLUICE_REBUILDING = existsSync(join(ROOT, ".next/BUILD_ID")) ? "1" : "";
    runTool("next", ["build"], { quiet: true, env: { NODE_ENV: "production", SLUICE_REBUILDING } });
    makePortable();
  },
};

/**
 * @param {string} path Relative to the checkout.
 * @returns {string | undefined}
 */
function read(path) {
  return existsSync(join(ROOT, path)) ? readFileSync(join(ROOT, path), "utf8") : undefined;
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  const found = statSync(join(ROOT, path), { throwIfNoEntry: false });
  if (!found) return [];
  if (!found.isDirectory()) return [path];
  return readdirSync(join(ROOT, path)).flatMap((name) => filesUnder(`${path}/${name}`));
}

/**
 * @param {Step} step
 * @returns {string}
 */
function stampOf({ sources }) {
  const hash = createHash("sha256");
  for (const file of sources.flatMap(filesUnder).sort()) {
    if (NEVER_A_SOURCE.test(file)) continue;
    hash.update(`\0${file}\0`).update(readFileSync(join(ROOT, file)));
  }
  return hash.digest("hex");
}

/**
 * @param {Step} step
 * @returns {boolean}
 */
function isStale(step) {
  return read(`${step.output}/.stamp`) !== stampOf(step);
}

/**
 * @param {Step} step
 * @returns {Promise<void>}
 */
async function make(step) {
  // Not on standard output, which `sluice export` keeps for its file.
  console.error(`${step.doing}...`);
  const stampFile = join(ROOT, step.output, ".stamp");
  // Taken first, so that a source edited during the build leaves the result stale.
  const stamp = stampOf(step);
  rmSync(stampFile, { force: true });
  await step.make();
  writeFileSync(stampFile, stamp);
}

/**
 * @param {string} lockFile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesOf(lockFile) {
  return JSON.parse(read(lockFile) ?? "{}").packages ?? {};
}

/**
 * Compares the lock file with npm's own record of what it installed, so an install by hand counts too.
 * @returns {boolean}
 */
function isInstalled() {
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(([path, wanted]) =>
    installed[path] ? installed[path].version === wanted.version : path === "" || wanted.optional,
  );
}

/** @returns {boolean} */
function anotherIsBuilding() {
  const pid = Number(read(BUILD_LOCK));
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Installs and builds whatever is missing or stale. An installed package has no lock file and comes built.
 * @param {{ dashboard: boolean }} wanted
 * @returns {Promise<void>}
 */
export async function prepareCheckout({ dashboard }) {
  if (!existsSync(join(ROOT, "package-lock.json"))) return;
  const steps = [DATABASE_CLIENT, SERVER, API_REFERENCE];
  if (dashboard && !process.env.SLUICE_SKIP_DASHBOARD_BUILD) steps.push(DASHBOARD);
  if (isInstalled() && !steps.some(isStale)) return;

  if (anotherIsBuilding())
    console.error(`Waiting for another build. If there is none, remove ${BUILD_LOCK}.`);
  while (anotherIsBuilding()) await sleep(250);
  writeFileSync(join(ROOT, BUILD_LOCK), String(process.pid));
  try {
    if (!isInstalled()) {
      console.error("Installing packages...");
      run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"], {
        env: WITHOUT_SCHEMA_ENGINE,
      });
    }
    for (const step of steps) if (isStale(step)) await make(step);
  } finally {
    rmSync(join(ROOT, BUILD_LOCK), { force: true });
  }
}
