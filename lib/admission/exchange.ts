import type { Redis } from "ioredis";
import { MOST_SPENDERS } from "@/lib/core/budgets";
import { LIMIT_NAMES, type LimitName, type Limits } from "@/lib/core/limits";
import type { Nanos } from "@/lib/core/money";
import type { BucketLevel, Levels } from "@/lib/protocols/types";
import { runScript, tenantScope } from "./scripts";
import type { Parcel } from "./settlements";
import { listShares, placeIn, type Amounts, type Claim, type EncodedShare } from "./shares";

/** What admission must know of a caller. */
interface Rules {
  /** The documents that the rest was worked out from, by name. */
  versions: Record<string, number>;
  tenantId: string;
  /** Whose limits bind it. */
  scopes: { name: string; limits: Limits }[];
  observe: boolean;
  maxWaitMs: number;
  creditLimit: Nanos;
}

/** Done once per caller, not once per call. */
export function encodeRules({ versions, tenantId, scopes, observe, maxWaitMs, creditLimit }: Rules): string {
  return JSON.stringify({
    documents: Object.keys(versions),
    versions: Object.values(versions),
    payer: tenantScope(tenantId),
    scopes: scopes.map((scope) => scope.name),
    limits: scopes.map((scope) => LIMIT_NAMES.map((name) => scope.limits[name] ?? 0)),
    observe,
    maxWaitMs,
    creditLimit: Number(creditLimit),
    mostSpenders: MOST_SPENDERS,
  });
}

export interface Ask {
  /** From `encodeRules`. */
  rules: string;
  /** From `encodeHold`. */
  hold: string;
  /** How much must be spendable. */
  needed: Nanos;
  /** Only a call's first attempt takes one. */
  requests: 0 | 1;
  claim: Claim | undefined;
}

export interface LimitHit {
  name: LimitName;
  /** An index into the rules' scopes. */
  scope: number;
  /** Until every bucket has room. Zero for concurrency, where nobody can know. */
  waitMs: number;
}

/** The provider has no room for the call now. */
export interface Crowded {
  outcome: "crowded";
  /** As things stand. Other tenants' calls can make it shorter or longer. */
  waitMs: number;
  /** The part of it that nothing can shorten: a 429's retry-after, or a daily limit. */
  certainMs: number;
}

interface Judged {
  levels: Levels;
  delayMs: number;
  stamp: number;
  /** What was taken of the provider, where that is less than was claimed. */
  lowered: Amounts | undefined;
}

/** The balance or a budget leaves less than the call needs. */
export interface Short {
  outcome: "short";
  hit: LimitHit | null;
  /** The least that any of them leaves. */
  spendable: Nanos;
  /** The same, were nothing held. */
  credit: Nanos;
  /** Which of the hold's budgets decides each of the two; -1 for the balance. */
  holding: number;
  lacking: number;
  /** The lacking budget has all the end users that it can keep. */
  full: boolean;
}

/** An observed caller's call goes ahead under any of the last three. */
export type Verdict =
  | { outcome: "stale" | "closed" | "journal_full" | "away" }
  | { outcome: "too_large" }
  | Crowded
  | (Judged & { outcome: "admitted" })
  | (Judged & { outcome: "limited"; hit: LimitHit })
  | (Judged & Short);

const BARE_OUTCOMES = { 1: "stale", 2: "closed", 3: "journal_full", 6: "too_large" } as const;
const ADMITTED = 0;
const LIMITED = 5;

type RawVerdict = keyof typeof BARE_OUTCOMES | number[];

function levelAt(raw: number[], at: number): BucketLevel | undefined {
  return raw[at] ? { limit: raw[at], remaining: raw[at + 1]!, resetMs: raw[at + 2]! } : undefined;
}

function readVerdict(raw: RawVerdict): Verdict {
  if (typeof raw === "number") return { outcome: BARE_OUTCOMES[raw] };
  if (raw.length === 3) return { outcome: "crowded", waitMs: raw[1]!, certainMs: raw[2]! };
  const [delayMs, stamp] = [raw[10]!, raw[11]!];
  const levels = { requests: levelAt(raw, 0), inputTokens: levelAt(raw, 3), outputTokens: levelAt(raw, 6) };
  const lowered = raw.length > 19 ? ([1, ...raw.slice(19)] as Amounts) : undefined;
  if (raw[9] === ADMITTED) return { outcome: "admitted", levels, delayMs, stamp, lowered };
  const [waitMs = 0, scope = 0, limit = 0, spendable = 0, credit = 0, holding = 0, lacking = 0] =
    raw.slice(12);
  const name = LIMIT_NAMES[limit - 1];
  const hit = name ? { name, scope: scope - 1, waitMs } : null;
  if (hit && raw[9] === LIMITED) return { outcome: "limited", levels, delayMs, stamp, lowered, hit };
  return {
    outcome: "short",
    levels,
    delayMs,
    stamp,
    lowered,
    hit,
    spendable: BigInt(spendable),
    credit: BigInt(credit),
    holding: Math.abs(holding) - 1,
    lacking: Math.abs(lacking) - 1,
    full: lacking < 0,
  };
}

interface Exchange {
  gatewayId: string;
  turn: number;
  journalCap: number;
  parcel: Parcel | undefined;
  asks: Ask[];
}

/** One verdict per ask; null when Redis is out of step with this gateway and did nothing. */
export async function exchange(
  redis: Redis,
  request: Exchange,
): Promise<{ verdicts: Verdict[]; nowMs: number; bookedParcel: number } | null> {
  const { parcel } = request;
  const [callers, shares] = [new Map<string, number>(), new Map<EncodedShare, number>()];
  const asks = request.asks.map(({ rules, needed, requests, claim }) => {
    const share = claim ? `${placeIn(shares, claim.share)},${JSON.stringify(claim.amounts)}` : 0;
    return `[${placeIn(callers, rules)},${needed},${requests},${share}]`;
  });
  const reply = await runScript<[RawVerdict[], number, number] | null>(redis, "sluiceExchange", [
    request.gatewayId,
    request.turn,
    request.journalCap,
    parcel?.receipt ?? "",
    parcel?.releases ?? "",
    parcel?.body ?? "",
    parcel?.notes ?? "",
    `{"callers":[${[...callers.keys()]}],${listShares(shares.keys())},"asks":[${asks.join()}]}`,
    ...request.asks.map((ask) => ask.hold),
  ]);
  return reply && { verdicts: reply[0].map(readVerdict), nowMs: reply[1], bookedParcel: reply[2] };
}
