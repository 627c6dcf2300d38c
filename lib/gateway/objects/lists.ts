import type { OwnedObject } from "@/lib/core/objects";
import type { JsonObject } from "@/lib/protocols/json";
import type { Listing, PageRequest } from "@/lib/protocols/objects/types";
import {
  findPlace,
  nextOwnObjects,
  noteObjects,
  type ListScope,
  type Place,
  type Sighting,
} from "@/lib/tenants/object-lists";
import { unavailable } from "../refusals";
import { objectNotFound, orUnavailable } from "./ownership";

const AT_ONCE = 10;
const MOST_FETCHES = 300;

/** An object as its provider describes it now. Null if the provider no longer has it. */
type Describe = (object: OwnedObject) => Promise<JsonObject | null>;

/** Objects of a list's kind that no provider has, because Sluice keeps them itself. */
export interface KeptHere {
  placeOf(id: string): Promise<Place | undefined>;
  next(
    scope: Pick<ListScope, "label" | "descending">,
    after: Place | undefined,
    count: number,
  ): Promise<(Place & { description: JsonObject })[]>;
}

function compare(a: Place, b: Place): number {
  return a.createdAt.getTime() - b.createdAt.getTime() || (a.id < b.id ? -1 : 1);
}

/**
 * A page of a tenant's own objects: the ids come from our records, and each description from the
 * provider. What turns out to be gone or to have another label is noted, and never fetched for such a page again.
 */
export async function listOwn(
  owner: Pick<ListScope, "tenantId" | "providers">,
  listing: Listing,
  { limit, newestFirst, cursor, label, ids }: PageRequest,
  keptHere: KeptHere | undefined,
  describe: Describe,
): Promise<object> {
  const descending = newestFirst !== (cursor?.backwards ?? false);
  const scope: ListScope = { ...owner, kind: listing.kind, label, ids, descending };
  let place =
    cursor &&
    ((await keptHere?.placeOf(cursor.id)) ?? (await orUnavailable(findPlace(owner.tenantId, cursor))));
  if (cursor && !place) throw objectNotFound(cursor);

  const page: JsonObject[] = [];
  let more = true;
  for (let fetches = 0; more && page.length < limit && fetches < MOST_FETCHES;) {
    const wanted = Math.min(AT_ONCE, limit - page.length);
    const theirs = await orUnavailable(nextOwnObjects(scope, place, wanted + 1));
    const ours = (await keptHere?.next(scope, place, wanted + 1)) ?? [];
    const next = [...theirs, ...ours];
    if (ours.length > 0) next.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
    const rows = next.slice(0, wanted);
    const descriptions = await Promise.all(
      rows.map(async (row) => ("description" in row ? null : describe(row))),
    );
    const news: Sighting[] = [];
    rows.forEach((row, index) => {
      if ("description" in row) return void page.push(row.description);
      const description = descriptions[index];
      const stated = listing.labelField && description?.[listing.labelField];
      const seen = typeof stated === "string" ? stated : undefined;
      if (!description || (seen && row.label === null))
        news.push({ ...row, label: seen, missing: !description });
      if (description && (label === undefined || seen === label)) page.push(description);
    });
    await orUnavailable(noteObjects(news));
    more = next.length > wanted;
    place = rows.at(-1);
    fetches += rows.length;
  }
  // SDKs take an empty page for the end.
  if (more && page.length === 0) throw unavailable("list");
  return listing.write(cursor?.backwards ? page.reverse() : page, more);
}
