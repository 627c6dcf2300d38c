import { z } from "zod";
import { instant, time } from "./fields";
import { CACHE_PRICES, sheet } from "./sheets";

export const MAX_SCHEDULED = 20;

export const routeName = z.object({ provider: z.string(), model: z.string() });
export type RouteName = z.infer<typeof routeName>;

export const defaulted = z.array(z.enum(CACHE_PRICES)).describe("The cache prices that merely equal input");
export const filled = z
  .array(z.enum(CACHE_PRICES))
  .describe("The cache prices that were left out, and come from the catalogue's ratios to input");

export const catalogueSource = z
  .object({
    entry: z.string().describe("As vendor/id"),
    date: z.iso.date().describe("Of the catalogue's data"),
  })
  .meta({
    id: "CatalogueSource",
    description: "The entry that gave the prices, or the ratios of those filled",
  });
export type CatalogueSource = z.infer<typeof catalogueSource>;

export const version = z
  .object({
    id: z.number(),
    effectiveFrom: time,
    sheet: sheet.nullable().describe("Null ends the version before it"),
    defaulted,
    filled,
    catalogue: catalogueSource.nullable(),
    follows: routeName.nullable().describe("For rates, the route whose prices they copy"),
  })
  .meta({ id: "Version" });
export type Version = z.infer<typeof version>;

const VERSION_STATES = ["scheduled", "inForce", "past", "cancelled"] as const;

export const pastVersion = version.extend({ state: z.enum(VERSION_STATES), createdAt: time });
export type PastVersion = z.infer<typeof pastVersion>;

export const effectiveFrom = instant
  .nullish()
  .describe("A time to come. Left out, the change binds the next call");

export const versionId = z.string().regex(/^\d{1,9}$/, "must be a version's id");
