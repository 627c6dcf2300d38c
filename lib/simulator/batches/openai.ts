import { z } from "zod";
import { Failure, parseRequest } from "../failure";
import type { Files } from "../objects/openai";
import { nowInSeconds, pageOf, route } from "../objects/routes";
import { newId } from "../store";
import type { Route, SimulatedRequest } from "../types";
import { fileOf, valuesIn, type Batch, type Line, type Order } from "./batch";
import type { Batches } from "./batches";

const MOST_EMBEDDING_INPUTS = 50_000;
const DAY_SECONDS = 86_400;

const newBatch = z.object({
  input_file_id: z.string(),
  endpoint: z.enum(["/v1/chat/completions", "/v1/responses", "/v1/embeddings"]),
  completion_window: z.literal("24h"),
  metadata: z
    .record(z.string().max(64), z.string().max(512))
    .refine((all) => Object.keys(all).length <= 16, "At most 16")
    .nullish(),
});
const lineSchema = z.object({
  custom_id: z.string().max(512),
  method: z.literal("POST"),
  url: z.string(),
  body: z.looseObject({}),
});

function linesIn(file: Buffer, endpoint: string): Line[] {
  const lines = valuesIn(file).map((value) => parseRequest(lineSchema, value));
  if (lines.some(({ url }) => url !== endpoint))
    throw new Failure(400, "mismatched_url", "Each line's url must be the batch's endpoint.");
  if (new Set(lines.map(({ body }) => body.model)).size > 1)
    throw new Failure(400, "mismatched_model", "Each batch must contain requests for a single model.");
  return lines.map(({ custom_id, body }) => ({ id: custom_id, body: JSON.stringify(body) }));
}

function inputsOf({ body }: Line): number {
  const { input } = JSON.parse(body) as { input: unknown };
  return Array.isArray(input) && typeof input[0] !== "number" ? input.length : 1;
}

function written({ id, result }: Line, { ending }: Batch): string {
  const response =
    result && `{"status_code":${result.status},"request_id":"${newId("req_")}","body":${result.body}}`;
  const error = result
    ? null
    : { code: `batch_${ending}`, message: `The batch was ${ending} before it ran.` };
  const names = `"id":"${newId("batch_req_")}","custom_id":${JSON.stringify(id)}`;
  return `{${names},"response":${response ?? null},"error":${JSON.stringify(error)}}`;
}

function viewOf(batch: Batch): { id: string } {
  const { id, details, ending, refusal, cancelledMs, endedMs, finished, failed } = batch;
  const seconds = (ms: number | undefined): number | null => (ms ? Math.floor(ms / 1000) : null);
  const open = cancelledMs ? "cancelling" : finished > 0 ? "in_progress" : "validating";
  const status = ending === "refused" ? "failed" : (ending ?? open);
  const view = {
    ...{ id, object: "batch", status, output_file_id: null, error_file_id: null, ...details },
    created_at: seconds(batch.createdMs),
    expires_at: seconds(batch.createdMs)! + DAY_SECONDS,
    cancelling_at: seconds(cancelledMs),
    ...(ending && { [`${status}_at`]: seconds(endedMs) }),
    errors:
      refusal && ending ? { object: "list", data: [{ code: refusal.code, message: refusal.message }] } : null,
    request_counts: { total: refusal ? 0 : batch.lines.length, completed: finished - failed, failed },
  };
  return view;
}

function orderOf({ body, headers }: SimulatedRequest, files: Files): Order {
  const asked = parseRequest(newBatch, body);
  const lines = linesIn(files.get(asked.input_file_id).content, asked.endpoint);
  const inputs =
    asked.endpoint === "/v1/embeddings" ? lines.reduce((sum, line) => sum + inputsOf(line), 0) : 0;
  const tooMany = `A batch may have at most ${MOST_EMBEDDING_INPUTS} embedding inputs.`;
  const details: Order["details"] = asked;
  function keep(field: string, content: Buffer): void {
    if (content.length === 0) return;
    const [id, filename] = [newId("file-"), `${field}.jsonl`];
    const made = { created_at: nowInSeconds(), purpose: "batch_output", status: "processed" };
    const description = { id, object: "file", bytes: content.length, filename, ...made };
    files.put(id, { description, content, filename }, content.length);
    details[`${field}_file_id`] = id;
  }
  return {
    id: newId("batch_"),
    protocol: "openai",
    head: { path: asked.endpoint, query: new URLSearchParams(), headers },
    lines,
    serviceTier: "default",
    details,
    refusal: inputs > MOST_EMBEDDING_INPUTS ? new Failure(400, "too_many_inputs", tooMany) : undefined,
    onEnd(batch) {
      if (batch.ending === "refused") return;
      keep(
        "output",
        fileOf(batch, (line) => line.result?.status === 200 && written(line, batch)),
      );
      keep(
        "error",
        fileOf(batch, (line) => line.result?.status !== 200 && written(line, batch)),
      );
    },
    isKept: () =>
      ["input", "output", "error"].some((field) => files.has(String(details[`${field}_file_id`]))),
  };
}

export function openaiBatchRoutes(batches: Batches, files: Files): Route[] {
  return [
    route("POST", "/v1/batches", (request) => viewOf(batches.add(orderOf(request, files)))),
    route("GET", "/v1/batches", ({ query }) => pageOf(batches.list("openai").map(viewOf), query)),
    route("GET", "/v1/batches/*", (_, id) => viewOf(batches.get("openai", id))),
    route("POST", "/v1/batches/*/cancel", (_, id) => viewOf(batches.cancel(batches.get("openai", id), 409))),
  ];
}
