import { z } from "zod";
import type { Route } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";
import { DAY_MS } from "@/lib/core/time";

type Query = Record<string, string>;

/** By the name of a parameter, the values to try: the first is also used in paths. */
export type Samples = Record<string, string[]>;

export interface PageRequest {
  route: Route;
  path: string;
  query: Query;
  /** The same whatever the samples, so that two installations can be compared. */
  kind: string;
}

const NOTHING = "nothing-is-called-this";

const NOW_MS = Date.now();
const daysAgo = (days: number): string => new Date(NOW_MS - days * DAY_MS).toISOString();

function periods(): Query[] {
  return [
    { range: "7d", timeZone: "Europe/Paris" },
    { range: "30d", timeZone: "Asia/Kolkata" },
    { range: "90d", timeZone: "America/New_York" },
    { from: daysAgo(77.3), to: daysAgo(16.1), timeZone: "Asia/Kathmandu" },
    { from: daysAgo(40.5), to: daysAgo(40.4) },
  ];
}

/** A past day, and the longest span that a week earlier does not overlap. */
function lastDays(query: Query): Query[] {
  return [1, 6].map((days) => ({ ...query, from: daysAgo(9.3 + days), to: daysAgo(9.3) }));
}

/** Each choice and each sample on its own, and again over a month in a half-hour zone, or in the other order. */
function queriesOf(schema: z.ZodObject | undefined, samples: Samples): Query[] {
  if (!schema) return [{}];
  const { properties = {} } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const known = (query: Query): Query =>
    Object.fromEntries(Object.entries(query).filter(([name]) => name in properties));
  const singles = Object.entries(properties).flatMap(([name, property]) => {
    const choices = typeof property === "object" ? property.enum?.map(String) : undefined;
    const unnamed = name === "key" || name === "tenant" || name === "cursor" ? [] : [NOTHING];
    return (choices ?? [...(samples[name] ?? []), ...unnamed]).map((value) => ({ [name]: value }));
  });
  const wider = singles.flatMap((single) => [
    { ...known(periods()[1]!), ...single },
    { ...known({ order: "desc" }), ...single },
    ...("against" in single ? lastDays(single) : []),
    ...("rank" in single ? ["tenant", "key"].map((split) => ({ range: "90d", split, ...single })) : []),
    ...("split" in single ? periods().map((period) => ({ ...period, ...single })) : []),
  ]);
  const queries = [{}, ...periods().map(known), ...singles, ...wider].filter(
    (query) => schema.safeParse(query).success,
  );
  return [...new Map(queries.map((query) => [JSON.stringify(query), query])).values()];
}

function kindOf(route: Route, query: Query, samples: Samples): string {
  const places = Object.entries(query).map(([name, value]) =>
    samples[name]?.includes(value) ? [name, samples[name].indexOf(value)] : [name, value],
  );
  return `${route.path} ${JSON.stringify(places)}`;
}

/** Every GET route, for each set of samples. A parameter without a sample is left in braces. */
export function pageRequests(sampleSets: Samples[]): PageRequest[] {
  const requests = Object.values<Route>(routes)
    .filter(({ method }) => method === "GET")
    .flatMap((route) =>
      sampleSets.flatMap((samples, set) => {
        const path = route.path.replace(/\{(\w+)\}/g, (whole, name: string) => samples[name]?.[0] ?? whole);
        return queriesOf(route.query, samples).map((query) => ({
          route,
          path,
          query,
          kind: `${set} ${kindOf(route, query, samples)}`,
        }));
      }),
    );
  return [...new Map(requests.map((request) => [urlOf(request), request])).values()];
}

export function urlOf({ path, query }: Pick<PageRequest, "path" | "query">): string {
  const search = new URLSearchParams(query).toString();
  return search ? `${path}?${search}` : path;
}
