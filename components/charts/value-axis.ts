const MAX_GAPS = 5;

/** Round values from zero to just past the data, so that heights compare truly and fill the chart. */
export function valueTicks(lowest: number, highest: number, whole = false): number[] {
  const [low, high] = [Math.min(0, lowest), Math.max(0, highest)];
  const least = Math.max((high - low) / MAX_GAPS, whole ? 1 : 1e-9);
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.floor(low / gap);
  const last = Math.max(Math.ceil(high / gap), first + 1);
  return Array.from({ length: last - first + 1 }, (_, index) =>
    Number(((first + index) * gap).toPrecision(12)),
  );
}
