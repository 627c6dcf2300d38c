import { Command, InvalidArgumentError, Option } from "commander";
import type { Lifetime } from "../lifetime";
import type { DemoOptions } from "./demo";

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}

export function demoCommand(run: (work: (lifetime: Lifetime) => Promise<void>) => Promise<void>): Command {
  return new Command("demo")
    .description("open a separate instance with months of history and simulated traffic")
    .option("--port <port>", "on loopback; 0 takes a free one", parsePort, 3100)
    .option("--dir <folder>", "its data folder (default: .sluice-demo)")
    .option("--reset", "throw its data away and begin again")
    .option("--no-traffic", "show the history alone, without live calls")
    .addOption(new Option("--size <size>", "of a new demo").choices(["full", "small"]).default("full"))
    .action((options: DemoOptions) =>
      run(async (lifetime) => (await import("./demo")).demo(lifetime, options)),
    );
}
