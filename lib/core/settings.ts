import { z } from "zod";
import { SluiceError } from "./errors";
import { singleton } from "./singleton";

const whole = (fallback: number, min: number, max: number): z.ZodType<number> =>
  z.coerce.number().int().min(min).max(max).default(fallback);

const isOrigin = (value: string): boolean =>
  /^https?:/i.test(value) && URL.canParse(value) && new URL(value).href === `${new URL(value).origin}/`;

const origins = z
  .string()
  .transform((list) => list.split(",").map((origin) => origin.trim()))
  .refine(
    (list) => list.every(isOrigin),
    "must be origins such as http://proxy.internal:8080, with commas between",
  )
  .transform((list) => list.map((origin) => new URL(origin).origin))
  .default([]);

const collectorUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL such as http://collector:4318" })
  .optional();

export const SHORTEST_SECRET = 32;
export const LOG_LEVELS = ["info", "warn", "error"] as const;

const settingsSchema = z.object({
  PORT: whole(3000, 0, 65535),
  SLUICE_HOST: z.string().default("127.0.0.1"),
  SLUICE_PUBLIC_URL: z
    .string()
    .refine(isOrigin, "must be an origin such as https://llm.example.com")
    .transform((url) => new URL(url).origin)
    .optional(),
  SLUICE_PROCESSES: z
    .union([z.literal("auto"), whole(1, 1, 256)], { error: "must be auto or a number from 1 to 256" })
    .default(1),
  SLUICE_DATA_DIR: z.string().optional(),
  SLUICE_CACHE_DIR: z.string().optional(),
  DATABASE_URL: z.string().optional(),
  REDIS_URL: z.string().optional(),
  SLUICE_STORES_CA: z.string().optional(),
  SLUICE_SECRET: z.string().optional(),
  SLUICE_NEW_SECRET: z.string().optional(),
  SLUICE_ADMIN_TOKEN: z.string().optional(),
  SLUICE_METRICS_TOKEN: z
    .string()
    .regex(/^[!-~]{16,}$/, "must be at least 16 ASCII characters without spaces")
    .optional(),
  SLUICE_LOG_LEVEL: z.enum(LOG_LEVELS).default("info"),
  SLUICE_LOG_CALLS: z.stringbool().default(false),
  OTEL_EXPORTER_OTLP_ENDPOINT: collectorUrl,
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: collectorUrl,
  SMTP_URL: z
    .url({ protocol: /^smtps?$/, error: "must be a URL such as smtps://user:password@host" })
    .optional(),
  SLUICE_MAIL_FROM: z
    .string()
    .regex(z.regexes.html5Email, "must be a bare address such as llm@example.com")
    .optional(),
  SLUICE_OIDC_ISSUER: z
    .url({ protocol: /^https?$/, error: "must be a URL such as https://id.example.com" })
    .refine((url) => !URL.parse(url)?.password, "must not hold a password")
    .optional(),
  SLUICE_OIDC_CLIENT_ID: z.string().optional(),
  SLUICE_OIDC_CLIENT_SECRET: z.string().optional(),
  SLUICE_OIDC_NAME: z.string().default("single sign-on"),
  SLUICE_STRIPE_URL: z
    .string()
    .refine(isOrigin, "must be an origin such as https://api.stripe.com")
    .default("https://api.stripe.com"),
  SLUICE_TENANT_ORIGINS: origins,
  SLUICE_MAX_BODY_BYTES: whole(32 * 2 ** 20, 1024, 256 * 2 ** 20),
  SLUICE_MAX_OPEN_CALLS: whole(15_000, 1, 1_000_000),
  SLUICE_MAX_CONNECTIONS: whole(20_000, 16, 1_000_000),
  SLUICE_MAX_IN_FLIGHT_MB: whole(384, 1, 1_000_000),
  SLUICE_MAX_LAG_MS: whole(250, 10, 600_000),
  SLUICE_STALLED_READER_MS: whole(60_000, 100, 3_600_000),
  SLUICE_LEASE_MS: whole(30_000, 1000, 600_000),
  SLUICE_JOURNAL_CAP: whole(200_000, 1, 100_000_000),
  SLUICE_BATCH_RETENTION_DAYS: whole(30, 1, 3650),
  SLUICE_BATCH_STORAGE_MB: whole(50_000, 1, 100_000_000),
  SLUICE_BULK_CONCURRENCY: whole(128, 1, 1000),
  SLUICE_BULK_LINES_PER_SECOND: whole(1000, 1, 100_000),
  SLUICE_RESPONSE_CACHE_MB: whole(1024, 0, 1_000_000),
  SLUICE_GRACE_MS: whole(5000, 0, 600_000),
  SLUICE_DRAIN_MS: whole(30_000, 0, 3_600_000),
});

export const SETTING_NAMES = Object.keys(settingsSchema.shape);

export type Settings = z.infer<typeof settingsSchema>;

const SET_TOGETHER: (keyof Settings)[][] = [
  ["SMTP_URL", "SLUICE_MAIL_FROM"],
  ["SLUICE_OIDC_ISSUER", "SLUICE_OIDC_CLIENT_ID", "SLUICE_OIDC_CLIENT_SECRET"],
];

const wholeSettings = settingsSchema.superRefine((given, context) => {
  for (const group of SET_TOGETHER) {
    const set = group.find((name) => given[name]);
    const unset = group.find((name) => !given[name]);
    if (set && unset)
      context.addIssue({ code: "custom", path: [unset], message: `must be set, since ${set} is` });
  }
});

/** Reads the environment as it is now. A variable that is set but empty counts as unset. */
export function readSettings(): Settings {
  const parsed = wholeSettings.safeParse(
    Object.fromEntries(Object.entries(process.env).filter(([, value]) => value !== "")),
  );
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new SluiceError("invalid_request", `A setting is wrong. ${problems.join("; ")}`);
}

/** Fixed at first use, which comes after `sluice start` has filled in the stores and the secret. */
export const settings = singleton("settings", readSettings);

export function requiredSetting(name: "DATABASE_URL" | "REDIS_URL" | "SLUICE_SECRET"): string {
  const value = settings()[name];
  if (!value) throw new SluiceError("unavailable", `${name} is not set. Set it, or run \`sluice start\`.`);
  return value;
}
