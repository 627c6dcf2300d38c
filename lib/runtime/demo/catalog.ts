import type { Protocol, TokenPrices, Vendor } from "@/lib/contracts/documents";
import type { PlanInput } from "@/lib/contracts/plans";
import type { ProviderLimits } from "@/lib/core/limits";

export const PROVIDERS = {
  "openai-main": { protocol: "openai", vendor: "openai", limits: { rpm: 5000, tpm: 10_000_000 } },
  "openai-backup": { protocol: "openai", vendor: "openai", limits: { rpm: 500, tpm: 2_000_000 } },
  anthropic: {
    protocol: "anthropic",
    vendor: "anthropic",
    limits: { rpm: 4000, inputTpm: 8_000_000, outputTpm: 800_000 },
  },
  // Small, so that the noisy neighbour can fill it.
  gemini: { protocol: "gemini", vendor: "google", limits: { rpm: 150, inputTpm: 4_000_000 } },
} satisfies Record<string, { protocol: Protocol; vendor: Vendor; limits: ProviderLimits }>;

export interface DemoModel {
  providers: (keyof typeof PROVIDERS)[];
  endpoint: "chat" | "embeddings" | "messages" | "generateContent";
  prices: TokenPrices;
  firstByteMs: number;
  msPerToken: number;
  reasons?: true;
}

const OPENAI = { providers: ["openai-main", "openai-backup"], endpoint: "chat" } satisfies Partial<DemoModel>;
const ANTHROPIC = { providers: ["anthropic"], endpoint: "messages" } satisfies Partial<DemoModel>;
const GEMINI = { providers: ["gemini"], endpoint: "generateContent" } satisfies Partial<DemoModel>;

const priced = (input: string, cacheRead: string, output: string, cacheWrite = input): TokenPrices => ({
  input,
  cacheRead,
  cacheWrite,
  output,
});

export const MODELS = {
  "gpt-6-sol": {
    ...OPENAI,
    prices: priced("2", "0.2", "10", "2.5"),
    firstByteMs: 700,
    msPerToken: 7,
    reasons: true,
  },
  "gpt-6-luna": { ...OPENAI, prices: priced("0.1", "0.01", "0.5", "0.125"), firstByteMs: 280, msPerToken: 3 },
  "text-embedding-3-small": {
    ...OPENAI,
    endpoint: "embeddings",
    prices: { input: "0.02", output: "0" },
    firstByteMs: 120,
    msPerToken: 0,
  },
  "claude-opus-5-5": {
    ...ANTHROPIC,
    prices: priced("4", "0.2", "20", "5"),
    firstByteMs: 1300,
    msPerToken: 11,
  },
  "claude-sonnet-5-5": {
    ...ANTHROPIC,
    prices: priced("2", "0.1", "10", "2.5"),
    firstByteMs: 800,
    msPerToken: 8,
  },
  "gemini-3.8-flash": {
    ...GEMINI,
    prices: priced("1.5", "0.15", "7.5"),
    firstByteMs: 420,
    msPerToken: 4,
    reasons: true,
  },
} satisfies Record<string, DemoModel>;
export type ModelName = keyof typeof MODELS;

/** The cap that every call states. */
export const OUTPUT_CAP = 8192;

export const PLANS = {
  trial: {
    limits: { rpm: 30, inputTpm: 300_000, outputTpm: 40_000, rpd: 5000, concurrency: 5 },
    weight: 1,
    markupPercent: "40",
  },
  team: {
    limits: { rpm: 60, inputTpm: 600_000, outputTpm: 80_000, concurrency: 15 },
    weight: 2,
    markupPercent: "35",
    monthlyGrant: "15",
  },
  business: {
    limits: { rpm: 120, inputTpm: 1_000_000, outputTpm: 150_000, concurrency: 40 },
    weight: 4,
    markupPercent: "25",
    monthlyGrant: "30",
    rolloverMonths: 1,
    allowOwnKeys: true,
    ownKeyFeePercent: "5",
  },
  enterprise: {
    limits: { rpm: 300, inputTpm: 2_000_000, outputTpm: 300_000, concurrency: 100 },
    weight: 8,
    markupPercent: "18",
    monthlyGrant: "50",
    rolloverMonths: 2,
    allowOwnKeys: true,
    ownKeyFeePercent: "3",
  },
} satisfies Record<string, PlanInput>;

/** One thing that a tenant's product does with a model. Sizes are medians, in tokens. */
export interface Workload {
  key: string;
  models: ModelName[];
  input: number;
  output: number;
  /** How often most of the prompt is in the provider's cache. */
  cacheHits: number;
  /** Somebody is waiting: it streams, and names its end user. */
  interactive?: true;
}

/** By the tag that their calls carry. */
export const WORKLOADS = {
  chat: {
    key: "Production",
    models: ["claude-sonnet-5-5", "gpt-6-sol", "gpt-6-luna"],
    input: 9000,
    output: 450,
    cacheHits: 0.7,
    interactive: true,
  },
  agent: {
    key: "Agents",
    models: ["claude-opus-5-5", "gpt-6-sol"],
    input: 36_000,
    output: 1100,
    cacheHits: 0.8,
    interactive: true,
  },
  summary: {
    key: "Production",
    models: ["gemini-3.8-flash", "gpt-6-sol"],
    input: 22_000,
    output: 600,
    cacheHits: 0.1,
  },
  extract: {
    key: "Pipeline",
    models: ["gemini-3.8-flash", "gpt-6-luna"],
    input: 3500,
    output: 220,
    cacheHits: 0.3,
  },
  search: { key: "Pipeline", models: ["text-embedding-3-small"], input: 1200, output: 0, cacheHits: 0 },
  evals: {
    key: "Staging",
    models: ["gpt-6-sol", "claude-sonnet-5-5"],
    input: 6000,
    output: 700,
    cacheHits: 0.4,
  },
} satisfies Record<string, Workload>;
export type WorkloadName = keyof typeof WORKLOADS;
