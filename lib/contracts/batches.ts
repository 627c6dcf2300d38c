import { z } from "zod";
import { BATCH_STATUSES, MOST_BATCH_BYTES } from "@/lib/core/batches";
import { deleted, dollars, numberCursor, pageOf, pageQuery, text, time } from "./fields";
import { onlyWith, operatorOnly } from "./operator-only";
import { download, type Route } from "./route";
import { tenantParams } from "./tenants";

export const JSON_LINES = "application/jsonl";
export const MOST_OPEN_BATCHES_LISTED = 50;

const id = z.string().regex(/^[\w-]{1,100}$/, "names nothing");

const problem = z
  .object({ code: z.string(), message: z.string(), line: z.number().optional() })
  .meta({ id: "BatchProblem" });

const batch = z
  .object({
    id: z.string(),
    tenant: z.string(),
    name: z.string().nullable().describe("`name` in its metadata"),
    key: z.string().describe("The key that its lines are booked under"),
    endpoint: z.string().describe("Where its lines would go as live calls"),
    sooner: z.boolean(),
    status: z.enum(BATCH_STATUSES),
    problems: z.array(problem).describe("Why it failed, is paused or was stopped"),
    lines: z.number(),
    succeeded: z.number(),
    errored: z.number(),
    cancelled: z.number(),
    expired: z.number(),
    atProviders: z.number().describe("Lines that are in providers' batches now"),
    answered: z.number().describe("Those of them that are said to be answered, and are not collected yet"),
    providers: operatorOnly(z.array(z.string())),
    charge: dollars,
    held: dollars.describe("Set aside for the lines at providers"),
    createdAt: time,
    expiresAt: time.describe("Lines that have not begun by then expire"),
    endedAt: time.nullable(),
    deletesAt: time.nullable().describe("When its prompts and answers are deleted; null until it has ended"),
    deleted: z.boolean().describe("Whether they have been"),
    readAt: time,
  })
  .meta({ id: "Batch" });
export type Batch = z.infer<typeof batch>;

/** Lines that have an outcome. */
export const endedLines = ({ succeeded, errored, cancelled, expired }: Batch): number =>
  succeeded + errored + cancelled + expired;

const batchFile = z.object({ id: z.string(), name: z.string(), bytes: z.number() }).meta({ id: "BatchFile" });
export type BatchFile = z.infer<typeof batchFile>;

const charge = z.object({
  likely: dollars,
  most: dollars.describe("With every prompt at its longest and every answer at its cap"),
});
const price = charge.extend({
  covered: z
    .enum(["surely", "likely", "no"])
    .describe("Whether what is spendable covers `most`, only `likely`, or neither"),
});

const batchEstimate = z
  .object({
    lines: z.number().describe("Good lines"),
    quotedLines: z.number().describe("Where this is less than `lines`, the figures come from a sample"),
    models: z.array(
      z.object({
        model: z.string(),
        lines: z.number(),
        inputTokens: z.number(),
        outputTokens: z.number(),
        batchPrices: z.boolean().describe("Whether its lines can go to a provider's batch API"),
      }),
    ),
    withinDay: price.describe("At batch prices, where a model has them"),
    sooner: price.describe("At ordinary rates"),
    spendable: onlyWith("billing:read", dollars.optional()),
    observe: z.boolean().describe("The tenant is only observed, so nothing would be charged"),
    badLines: z.array(problem).describe("The first that are malformed. One is enough to fail the batch"),
    refusals: z
      .array(problem)
      .describe("The first line of each reason for which lines would end in an error"),
  })
  .meta({ id: "BatchEstimate" });
export type BatchEstimate = z.infer<typeof batchEstimate>;

const batchInput = z.strictObject({
  file: id,
  name: text(200).optional(),
  sooner: z.boolean().default(false).describe("Run at once, at ordinary rates"),
});
export type BatchInput = z.infer<typeof batchInput>;

const bulkWork = z.object({
  open: z.number().describe("Batches that have not ended"),
  paused: z.number(),
  waiting: z.number().describe("Their lines that have neither ended nor gone to a provider's batch API"),
  held: dollars,
  providers: z.array(z.object({ provider: z.string(), lines: z.number(), answered: z.number() })),
  items: z.array(batch).describe(`The ${MOST_OPEN_BATCHES_LISTED} with the most lines left`),
});
export type BulkWork = z.infer<typeof bulkWork>;

const batchesQuery = pageQuery(numberCursor);
export type BatchesQuery = z.infer<typeof batchesQuery>;

const ALL = "/tenants/{tenant}/batches";
const ONE = `${ALL}/{batch}`;
const FILES = "/tenants/{tenant}/batch-files";
const batchParams = tenantParams.extend({ batch: id });
const fileParams = tenantParams.extend({ file: id });
const contents = {
  method: "GET",
  params: batchParams,
  permission: "batch-results:read",
  output: download(JSON_LINES),
} as const;

export const batchRoutes = {
  listBatches: {
    method: "GET",
    path: ALL,
    params: tenantParams,
    summary: "List a tenant's batches, newest first",
    permission: "batches:read",
    query: batchesQuery,
    output: pageOf(batch),
  },
  getBatch: {
    method: "GET",
    path: ONE,
    params: batchParams,
    summary: "Read a batch's progress",
    permission: "batches:read",
    output: batch,
  },
  getBatchSample: {
    method: "GET",
    path: "/tenants/{tenant}/batch-sample",
    params: tenantParams,
    summary: "Download a file to start from, for a model that the tenant can call",
    permission: "batches:write",
    output: download(JSON_LINES),
  },
  uploadBatchFile: {
    method: "POST",
    path: FILES,
    params: tenantParams,
    summary: "Upload a JSON Lines file in OpenAI's batch format",
    permission: "batches:write",
    action: "batch-file.upload",
    query: z.strictObject({ name: text(200).default("batch.jsonl") }),
    upload: { mediaType: JSON_LINES, maxBytes: MOST_BATCH_BYTES, streamed: true },
    output: batchFile,
  },
  estimateBatch: {
    method: "GET",
    path: `${FILES}/{file}/estimate`,
    params: fileParams,
    summary: "Check a file, and estimate what it would be charged",
    permission: "batches:write",
    output: batchEstimate,
  },
  deleteBatchFile: {
    method: "DELETE",
    path: `${FILES}/{file}`,
    params: fileParams,
    summary: "Delete an uploaded file",
    permission: "batches:write",
    action: "batch-file.delete",
    output: deleted,
  },
  createBatch: {
    method: "POST",
    path: ALL,
    params: tenantParams,
    summary: "Start a batch from an uploaded file",
    permission: "batches:write",
    action: "batch.create",
    body: batchInput,
    output: batch,
  },
  cancelBatch: {
    method: "POST",
    path: `${ONE}/cancel`,
    params: batchParams,
    summary: "Cancel a batch. Lines that finish are still charged",
    permission: "batches:write",
    action: "batch.cancel",
    output: batch,
  },
  getBatchResults: {
    ...contents,
    path: `${ONE}/results`,
    summary: "Download the answers of a batch that has ended. It leaves an audit row",
  },
  getBatchErrors: {
    ...contents,
    path: `${ONE}/errors`,
    summary: "Download its lines that got no answer. It leaves an audit row",
  },
  getBulkWork: {
    method: "GET",
    path: "/bulk-work",
    summary: "Read the open batches of all tenants",
    permission: "capacity:read",
    output: bulkWork,
  },
} as const satisfies Record<string, Route>;
