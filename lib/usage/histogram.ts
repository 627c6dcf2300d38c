import type { Percentiles } from "@/lib/contracts/usage";

/**
 * Counts by bin, packed into one whole number with twelve decimal digits for each bin and bin 0 last.
 * Adding two such numbers merges their histograms, which Postgres does natively, and it stores neither
 * the leading nor the trailing zeros.
 */
type Histogram = bigint;

export const DIGITS_PER_BIN = 12;

/** Each bin is 2^(1/8) as wide as the last, so a percentile is off by at most 4.4%. Bin 0 is for no time at all. */
export const BINS_PER_DOUBLING = 8;

export function binOf(durationMs: number): number {
  return durationMs < 1 ? 0 : 1 + Math.round(Math.log2(durationMs) * BINS_PER_DOUBLING);
}

function durationOf(bin: number): number {
  return bin === 0 ? 0 : Math.round(2 ** ((bin - 1) / BINS_PER_DOUBLING));
}

/** The histogram of calls that fell in these bins, as a short literal for Postgres such as `1e960`. */
export function histogramLiteral(bins: number[]): string {
  if (bins.length === 0) return "0";
  const lowest = bins.reduce((least, bin) => Math.min(least, bin));
  const counts: number[] = [];
  for (const bin of bins) counts[bin - lowest] = (counts[bin - lowest] ?? 0) + 1;
  let digits = String(counts.at(-1));
  for (let bin = counts.length - 2; bin >= 0; bin--)
    digits += String(counts[bin] ?? 0).padStart(DIGITS_PER_BIN, "0");
  return `${digits}e${lowest * DIGITS_PER_BIN}`;
}

export function percentilesOf(histogram: Histogram): Percentiles {
  const digits = String(histogram);
  const counts: number[] = [];
  for (let end = digits.length; end > 0; end -= DIGITS_PER_BIN)
    counts.push(Number(digits.slice(Math.max(0, end - DIGITS_PER_BIN), end)));
  const calls = counts.reduce((sum, count) => sum + count);
  const percentile = (percent: number): number | null => {
    let remaining = Math.ceil((percent * calls) / 100);
    return calls === 0 ? null : durationOf(counts.findIndex((count) => (remaining -= count) <= 0));
  };
  return { p50: percentile(50), p95: percentile(95), p99: percentile(99) };
}
