import { z } from "zod";
import { time } from "./fields";
import type { Route } from "./route";

export const PART_KINDS = ["calls", "rollups", "ledger", "redis"] as const;
export type PartKind = (typeof PART_KINDS)[number];

const books = z.object({ ok: z.boolean(), problems: z.array(z.string()).describe("The first hundred") });
export type Books = z.infer<typeof books>;

const finding = z.object({
  problem: z.string(),
  tenant: z.string().nullable(),
  from: time.nullable().describe("With `to`, when the calls concerned began"),
  to: time.nullable(),
});
export type BooksFinding = z.infer<typeof finding>;

const coverage = z.object({
  kind: z.enum(PART_KINDS),
  rows: z.number().describe("Calls, entries or tenants"),
  unchecked: z.number().describe("Those that came after their part was last checked"),
  oldestCheckAt: time.nullable(),
  newestCheckAt: time.nullable(),
});
export type Coverage = z.infer<typeof coverage>;

const proof = z.object({ findings: z.array(finding), coverage: z.array(coverage) });
export type Proof = z.infer<typeof proof>;

export const booksRoutes = {
  getBooks: {
    method: "GET",
    path: "/books",
    summary: "Say whether calls, rollups, ledger and Redis agree",
    permission: "billing:read",
    output: books,
  },
  getProof: {
    method: "GET",
    path: "/books/proof",
    summary: "Read what the check of the books has covered, and where it found problems",
    permission: "billing:read",
    output: proof,
  },
} as const satisfies Record<string, Route>;
