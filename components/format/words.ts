import {
  LIMIT_LABELS,
  LIMIT_NAMES,
  type LimitName,
  type Limits,
  type ProviderLimits,
} from "@/lib/core/limits";
import type { UsageClass } from "@/lib/core/usage";
import { formatCompact, formatCount } from "./numbers";

export const LIMIT_WORDS = { ...LIMIT_LABELS, tpm: "total tokens per minute" };

export const BULK_LIMIT_LABELS: Record<LimitName, string> = {
  rpm: "Lines per minute",
  inputTpm: "Bulk input tokens per minute",
  outputTpm: "Bulk output tokens per minute",
  rpd: "Lines per day",
  inputTpd: "Bulk input tokens per day",
  outputTpd: "Bulk output tokens per day",
  concurrency: "Concurrent lines",
};

const LIMIT_UNITS: Record<LimitName | "tpm", string> = {
  tpm: "tok/min",
  rpm: "req/min",
  inputTpm: "in/min",
  outputTpm: "out/min",
  rpd: "req/day",
  inputTpd: "in/day",
  outputTpd: "out/day",
  concurrency: "at once",
};

export const CLASS_LABELS: Record<UsageClass, string> = {
  input: "Input",
  cacheRead: "Cache read",
  cacheWrite: "Cache write",
  cacheWriteLong: "Long cache write",
  output: "Output",
  reasoning: "Reasoning",
  audioInput: "Audio input",
  audioCacheRead: "Audio cache read",
  audioOutput: "Audio output",
  imageInput: "Image input",
  imageCacheRead: "Image cache read",
  imageOutput: "Image output",
  videoInput: "Video input",
  webSearch: "Web search",
  fileSearch: "File search",
  container: "Container",
  cacheStorage: "Cache storage",
};

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "600 req/min · 60K in/min", or "" without limits. */
export function formatLimits(limits: Limits & ProviderLimits): string {
  return [...LIMIT_NAMES, "tpm" as const]
    .flatMap((name) => {
      const limit = limits[name];
      return limit === undefined ? [] : `${formatCompact(limit)} ${LIMIT_UNITS[name]}`;
    })
    .join(" · ");
}

/** A person by their address alone. */
export function formatActor(actor: string): string {
  return actor.replace(/^user:/, "");
}

const NAMED = 12;

export function namesOf(ids: string[]): string {
  return ids.slice(0, NAMED).join(", ") + (ids.length > NAMED ? ` and ${ids.length - NAMED} more` : "");
}

export function formatSetting(value: unknown): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (typeof value === "number") return formatCount(value);
  return [value ?? "not set"].flat().join(", ");
}
