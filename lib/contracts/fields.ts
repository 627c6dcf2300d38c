import { IANAZone } from "luxon";
import { z } from "zod";
import { ENTRY_KINDS, GRANT_KINDS, type EntryKind, type GrantKind } from "@/lib/core/entries";
import { BUCKET_NAMES, LIMIT_LABELS, LIMIT_NAMES, type LimitName } from "@/lib/core/limits";
import { DECIMAL_PATTERN, formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import { VENDORS } from "./documents";

export const slug = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,63}$/,
    "must be 1 to 64 lower-case letters, digits, - or _, and start with a letter or digit",
  );

export const modelId = z
  .string()
  .regex(
    /^[A-Za-z0-9@][\w.:@/-]{0,127}$/,
    "must be 1 to 128 letters, digits or any of - _ . : @ /, and start with a letter, digit or @",
  );

/** One line of a user's text. Postgres can store neither NUL nor a lone surrogate. */
export function text(maxLength: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1, "must not be empty")
    .max(maxLength, `must be at most ${maxLength} characters`)
    .refine((value) => !/[\p{Cc}\p{Cs}]/u.test(value), "must not hold control characters or broken Unicode");
}

export const MOST_CHARACTERS = 5000;
/** Several lines of a user's text. */
export const paragraphs = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MOST_CHARACTERS, `must be at most ${MOST_CHARACTERS} characters`)
  .overwrite((value) => value.replace(/\r\n?/g, "\n"))
  .refine(
    (value) => !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(value),
    "must not hold control characters or broken Unicode",
  );

export function whole(min: number, max: number): z.ZodNumber {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

/** Stored in its shortest form, so that "2.50" and "2.5" are the same price. */
export function decimal(max: number): z.ZodString {
  const error = `must be a decimal string such as "2.50", from 0 to ${max}, with at most 9 decimals`;
  return z
    .string({ error })
    .regex(DECIMAL_PATTERN, { error, abort: true })
    .refine((value) => parseDecimal(value) <= BigInt(max) * ONE, { error })
    .overwrite((value) => formatDecimal(parseDecimal(value)));
}

export function positive(max: number): z.ZodString {
  return decimal(max).refine((amount) => amount !== "0", "must be more than 0");
}

export function wholeInQuery(min: number, max: number): z.ZodPipe<z.ZodCoercedNumber<number>, z.ZodNumber> {
  return z.coerce.number<number>().pipe(whole(min, max));
}

export const dollars = z.string().describe("Dollars, as an exact decimal string");
export const time = z.iso.datetime();
export const timeZone = z
  .string()
  .max(64)
  .refine((name) => IANAZone.isValidZone(name), "must be a time zone such as Europe/Paris");

/** In dollars. Admission counts exactly up to a few million. */
export const MOST_ALLOWANCE = 1_000_000;

export const instant = z.iso.datetime({
  offset: true,
  error: "must be a time with its zone, such as 2030-01-31T12:00:00Z",
});
export const moment = instant.refine(
  (value) => value >= "2000" && value < "2100",
  "must be in the years 2000 to 2099",
);

export const day = z.iso
  .date("must be a date such as 2030-01-31")
  .refine((value) => value.startsWith("20"), "must be in the years 2000 to 2099");

export const grantKind = z.enum(Object.keys(GRANT_KINDS) as GrantKind[]);
export const entryKind = z.enum(Object.keys(ENTRY_KINDS) as EntryKind[]);

function perLimit<Name extends LimitName, T extends z.ZodType>(
  names: readonly Name[],
  value: T,
): Record<Name, T> {
  const entries = names.map((name) => [name, value.describe(LIMIT_LABELS[name])]);
  return Object.fromEntries(entries) as Record<Name, T>;
}

const limit = z.number().optional();
const limitInput = whole(1, 1e12).nullish();
export const limits = z.object(perLimit(LIMIT_NAMES, limit)).meta({ id: "Limits" });
export const limitsInput = z.strictObject(perLimit(LIMIT_NAMES, limitInput)).meta({ id: "LimitsInput" });

const TPM = "input and output tokens per minute, in one bucket";
export const providerLimits = z
  .object({ ...perLimit(BUCKET_NAMES, limit), tpm: limit.describe(TPM) })
  .meta({ id: "ProviderLimits" });
export const providerLimitsInput = z
  .strictObject({ ...perLimit(BUCKET_NAMES, limitInput), tpm: limitInput.describe(TPM) })
  .meta({ id: "ProviderLimitsInput" });

export const weight = whole(1, 1_000_000);
export const vendor = z.enum(VENDORS);

export function allowed<T extends z.ZodType>(item: T): z.ZodArray<T> {
  return z
    .array(item)
    .min(1, "must list at least one, or be null")
    .max(100, "must list at most 100")
    .overwrite((items) => [...new Set(items)]);
}

/** What a plan sets and a tenant may override. */
export const termsInput = {
  limits: limitsInput.nullish(),
  bulkLimits: limitsInput.nullish().describe("Bind the lines of batches, which take nothing from `limits`"),
  weight: weight.nullish().describe("The share of a busy provider, against other tenants'"),
  maxWaitMs: whole(0, 3_600_000).nullish().describe("How long a call may wait; 0 refuses at once"),
  markupPercent: decimal(100_000).nullish(),
  creditLimit: decimal(MOST_ALLOWANCE)
    .nullish()
    .describe("Postpaid: how far the balance may fall below zero. 0 is prepaid"),
  observe: z.boolean().nullish().describe("Meter calls, but never refuse, delay or charge them"),
  vendors: allowed(vendor).nullish().describe("Only providers of these vendors serve its calls"),
  regions: allowed(slug).nullish().describe("Only providers in these regions serve its calls"),
};

export const terms = z.object({
  limits,
  bulkLimits: limits,
  weight: z.number(),
  maxWaitMs: z.number(),
  markupPercent: z.string(),
  creditLimit: dollars,
  observe: z.boolean(),
  vendors: z.array(vendor).nullable().describe("Null allows all"),
  regions: z.array(z.string()).nullable().describe("Null allows all"),
});
export type TermsView = z.infer<typeof terms>;

export const CURSOR_ERROR = "must be the nextCursor of an earlier page";
export const numberCursor = z.string().regex(/^\d{1,18}$/, CURSOR_ERROR);

const pageSize = wholeInQuery(1, 200).default(50);

export function pageQuery(
  cursor: z.ZodString,
): z.ZodObject<{ cursor: z.ZodOptional<z.ZodString>; limit: typeof pageSize }, z.core.$strict> {
  return z.strictObject({ cursor: cursor.optional(), limit: pageSize });
}

export function listOf<T extends z.ZodType>(item: T): z.ZodObject<{ items: z.ZodArray<T> }> {
  return z.object({ items: z.array(item) });
}

export function pageOf<T extends z.ZodType>(
  item: T,
): z.ZodObject<{ items: z.ZodArray<T>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return listOf(item).extend({ nextCursor: z.string().nullable() });
}

export const deleted = z.object({ id: z.string(), deleted: z.literal(true) });
export type Deleted = z.infer<typeof deleted>;
