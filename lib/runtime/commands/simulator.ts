import { Command, InvalidArgumentError } from "commander";
import { z } from "zod";
import { messageOf } from "@/lib/core/errors";
import type { SimulatorLimits } from "@/lib/simulator/limiter";
import { scriptSchema, type Script } from "@/lib/simulator/script";
import { startSimulator } from "@/lib/simulator/server";

interface Flags extends SimulatorLimits {
  port?: number;
  apiKey?: string;
  simulate?: Script;
}

/** Reads a flag's value as JSON of the given shape. */
function flag<T>(schema: z.ZodType<T>): (text: string) => T {
  return (text) => {
    try {
      return schema.parse(JSON.parse(text));
    } catch (error) {
      throw new InvalidArgumentError(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
    }
  };
}

const limit = flag(z.int().positive());

export const simulatorCommand = new Command("simulator")
  .description("run the stand-in provider alone, on loopback")
  .option("--port <port>", "default: a free one", flag(z.int().min(0).max(65535)))
  .option("--api-key <key>", "the one key that it accepts; default: any")
  .option("--rpm <count>", "requests per minute", limit)
  .option("--input-tpm <count>", "input tokens per minute", limit)
  .option("--output-tpm <count>", "output tokens per minute", limit)
  .option("--tpm <count>", "tokens per minute, counted as OpenAI counts them", limit)
  .option("--simulate <json>", `how every call behaves, such as '{"firstByteMs":500}'`, flag(scriptSchema))
  .action(async ({ port, apiKey, simulate, ...limits }: Flags) => {
    const { url } = await startSimulator({ port, apiKey, simulate, limits });
    console.log(`The simulator is ready at ${url}`);
  });
