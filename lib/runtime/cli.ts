import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "@/lib/core/errors";
import { VERSION } from "@/lib/core/version";
import { simulatorCommand } from "./commands/simulator";
import type { Options } from "./configuration/run";
import { demoCommand } from "./demo/command";
import { tuneHeap } from "./heap";
import { Lifetime } from "./lifetime";
import type { StartOptions } from "./start";

const ROLES = ["gateway", "dashboard", "worker"];

function parseRoles(text: string): string[] {
  const named = text.split(",").map((role) => role.trim());
  if (named.every((role) => ROLES.includes(role))) return ROLES.filter((role) => named.includes(role));
  throw new InvalidArgumentError(`The roles are ${ROLES.join(", ")}.`);
}

async function run(work: (lifetime: Lifetime) => Promise<unknown>, dev = false): Promise<void> {
  // Set before React and Next load, which choose their builds by it.
  Object.assign(process.env, { NODE_ENV: dev ? "development" : "production" });
  tuneHeap();
  const lifetime = new Lifetime();
  await work(lifetime).catch((error) => lifetime.fail(error));
}

function serve(options: StartOptions): Promise<void> {
  return run(async (lifetime) => (await import("./start")).start(lifetime, options), options.dev);
}

const program = new Command("sluice")
  .description("An LLM gateway that shares fairly and charges exactly")
  .version(VERSION);

program
  .command("start")
  .description("serve calls and the dashboard, on private stores unless DATABASE_URL and REDIS_URL are set")
  .addOption(
    new Option("--roles <roles>", "what this process does")
      .argParser(parseRoles)
      .default(ROLES, ROLES.join(",")),
  )
  .action(({ roles }: { roles: string[] }) => serve({ roles, dev: false }));

program
  .command("dev")
  .description("start with hot reload")
  .action(() => serve({ roles: ROLES, dev: true }));

program
  .command("child <role>", { hidden: true })
  .action((role: string) =>
    run(async (lifetime) => (await import("./processes/child")).playChild(lifetime, role)),
  );

program
  .command("recover <email>")
  .description("make this address an admin, and print a one-time link that sets its password")
  .action(async (email: string) => (await import("./commands/recover")).recover(email));

program
  .command("books")
  .description("check every call, rollup and entry now, and exit with 1 if any is wrong")
  .option("--reseal", "accept rows that were edited on purpose")
  .action(async (options: { reseal?: boolean }) => (await import("./commands/books")).checkAllBooks(options));

program
  .command("backup <file>")
  .description("write the whole database to a file, whether or not Sluice is running")
  .action(async (file: string) => (await import("./commands/backup")).backUp(file));

program
  .command("restore <file>")
  .description("fill an empty database from a backup, and have Redis refilled from it")
  .action(async (file: string) => {
    const lifetime = Object.assign(new Lifetime(), { quiet: true });
    await (await import("./commands/backup")).restore(lifetime, file).catch((error) => lifetime.fail(error));
    await lifetime.end();
  });

const secret = program.command("secret").description("change SLUICE_SECRET without downtime");

secret
  .command("rotate")
  .description("let SLUICE_NEW_SECRET open the database too, or replace the secret that Sluice made")
  .action(async () => (await import("./commands/secret")).rotateSecret());

secret
  .command("retire")
  .description("stop every secret that is older than SLUICE_SECRET from opening the database")
  .action(async () => (await import("./commands/secret")).retireSecrets());

const url = new Option(
  "--url <url>",
  "a Sluice to reach by its API, with SLUICE_TOKEN, in place of the one here",
).env("SLUICE_URL");

program
  .command("apply <file>")
  .description("make providers, models, plans and tenants as a YAML file states them, all or none")
  .option("--dry-run", "only show the diff, and exit with 2 if there is one")
  .option("--strict", "with --dry-run, also exit with 2 if Sluice has what the file leaves out")
  .addOption(url)
  .action(async (file: string, options: Options) =>
    (await import("./configuration/run")).applyFile(file, options),
  );

program
  .command("export")
  .description("print providers, models, plans and tenants as YAML, without secrets")
  .addOption(url)
  .action(async (options: Options) => (await import("./configuration/run")).exportFile(options));

program
  .command("doctor")
  .description("check an installation without changing it, and exit with 1 on a fault")
  .action(async () => (await import("./doctor/doctor")).doctor());

program.addCommand(demoCommand(run)).addCommand(simulatorCommand);

await program.parseAsync().catch((error: unknown) => program.error(messageOf(error)));
