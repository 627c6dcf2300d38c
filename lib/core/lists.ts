/** Node 20 lacks `Map.groupBy`. */
export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** For counts. Money has `sumOf`. */
export const totalOf = <T>(items: T[], valueOf: (item: T) => number): number =>
  items.reduce((sum, item) => sum + valueOf(item), 0);

/**
 * Without end. A file begins with a small piece, so that its first rows come soon and a download that is given up has
 * cost little. Even the largest must not keep a gateway in the same process waiting for long.
 */
export function* pieceSizes({ first, most }: { first: number; most: number }): Generator<number> {
  for (let size = first; ; size = Math.min(2 * size, most)) yield size;
}
