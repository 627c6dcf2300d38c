import type { Script } from "../script";

// The choices that OpenAI's endpoints make alike when a model runs.

export function formatSchema(type: string | undefined, schema: unknown): unknown {
  return type?.startsWith("json_") ? (schema ?? {}) : undefined;
}

export function servedTier(asked: string | null | undefined, script: Script): string {
  if (script.serviceTier) return script.serviceTier;
  if (asked === "fast") return "priority";
  return !asked || asked === "auto" ? "default" : asked;
}

/** The script's usage or else the simulator's own, with its total. */
export function usageReport(script: Script, own: Record<string, unknown>): object | undefined {
  if (script.usage === null) return undefined;
  const usage = script.usage ?? own;
  const counts = Object.values(usage).filter((count) => typeof count === "number");
  return { ...usage, total_tokens: usage.total_tokens ?? counts.reduce((sum, count) => sum + count, 0) };
}
