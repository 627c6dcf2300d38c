export interface PageQuery {
  cursor?: string;
  limit: number;
}

export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

/** `rows` were read with one more than `limit`, which shows whether another page follows. */
export function toPage<T>(rows: T[], limit: number, cursorOf: (item: T) => string | number): Page<T> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, nextCursor: last && rows.length > limit ? String(cursorOf(last)) : null };
}

/** The filter for a page of a list that runs from the highest number down. */
export function belowCursor(cursor: string | undefined): { lt: bigint } | undefined {
  return cursor === undefined ? undefined : { lt: BigInt(cursor) };
}

/** The query for a page of rows by their creation, whose cursor is a row's id. */
export function newestFirst({ cursor, limit }: PageQuery): {
  orderBy: [{ createdAt: "desc" }, { id: "desc" }];
  cursor?: { id: string };
  skip?: number;
  take: number;
} {
  return {
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    ...(cursor && { cursor: { id: cursor }, skip: 1 }),
    take: limit + 1,
  };
}
