import { randomUUID } from "node:crypto";
import { DAY_MS, SECOND_MS } from "@/lib/core/time";
import { parseObject, type JsonObject } from "@/lib/protocols/json";
import { errorMessageIn, fieldsIn, objectsIn, textIn } from "@/lib/protocols/lenient";
import { AS_BYTES, wanted } from "@/lib/protocols/skim";
import { download, errorBytes, wrapped } from "./json-lines";
import { ask, cleanMessage, idIn, sumOfCounts, tell, unlessRefused, type ProviderRequest } from "./requests";
import {
  CLOCK_SLACK_MS,
  type Link,
  type ProviderBatchApi,
  type ProviderResult,
  type Submission,
} from "./types";

const ENDPOINT = /\/(chat\/completions|responses|embeddings)(?:\?|$)/;
const ENDED = new Set<unknown>(["completed", "failed", "expired", "cancelled"]);
const NOT_RUN = new Set<unknown>(["batch_expired", "batch_cancelled"]);
const RESULT = wanted(["custom_id", "error"], {
  response: wanted(["status_code", "request_id"], { body: AS_BYTES }),
});
/** For a file that no batch was made of, because the worker stopped in between. */
const FILE_LIFE_SECONDS = (3 * DAY_MS) / SECOND_MS;

function at(
  { provider }: Link,
  method: ProviderRequest["method"],
  path: string,
  query = {},
): ProviderRequest {
  const search = new URLSearchParams(query);
  if (provider.options.apiVersion) search.set("api-version", provider.options.apiVersion);
  return { method, path: search.size > 0 ? `${path}?${search}` : path };
}

const endpointOf = (path: string): string => `/v1/${ENDPOINT.exec(path)?.[1]}`;
const batchOf = (link: Link, id: string): Promise<JsonObject> => ask(link, at(link, "GET", `/batches/${id}`));
const removeFile = (link: Link, id: string): Promise<void> =>
  tell(link, at(link, "DELETE", `/files/${id}`), [404]);
const resultFilesOf = (batch: JsonObject): string[] =>
  [batch.output_file_id, batch.error_file_id].filter(Boolean).map(idIn);

async function* formOf(link: Link, submission: Submission, boundary: string): AsyncGenerator<Buffer> {
  const part = (name: string): string => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`;
  const expiry = { "expires_after[anchor]": "created_at", "expires_after[seconds]": FILE_LIFE_SECONDS };
  const fields = { purpose: "batch", ...(link.provider.vendor === "openai" && expiry) };
  for (const [name, value] of Object.entries(fields)) yield Buffer.from(`${part(name)}\r\n\r\n${value}\r\n`);
  yield Buffer.from(`${part("file")}; filename="batch.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n`);
  const url = endpointOf(submission.path);
  for await (const { id, body } of submission.lines()) {
    yield wrapped(`{"custom_id":"${id}","method":"POST","url":"${url}","body":`, body, "}\n");
  }
  yield Buffer.from(`\r\n--${boundary}--\r\n`);
}

function resultOf(link: Link, line: JsonObject): ProviderResult | null {
  const id = String(line.custom_id);
  const error = fieldsIn(line.error);
  if (NOT_RUN.has(error.code)) return null;
  const { status_code: status, request_id, body } = fieldsIn(line.response);
  const requestId = textIn(request_id);
  if (typeof status !== "number" || !Buffer.isBuffer(body)) {
    const status = error.code === "request_timeout" ? 504 : 500;
    return { id, status, body: errorBytes(link, { error }), requestId };
  }
  if (status < 300) return { id, status, body, requestId };
  return { id, status, body: errorBytes(link, parseObject(body.toString()) ?? { error }), requestId };
}

export const openaiBatches: ProviderBatchApi = {
  takes: (path) => ENDPOINT.test(path),
  mostLines: 50_000,
  mostBytes: 190_000_000,
  weightOf: (path, sequences) => (endpointOf(path) === "/v1/embeddings" ? sequences : 1),

  async submit(link, submission) {
    const boundary = randomUUID();
    const file = await ask(link, {
      ...at(link, "POST", "/files"),
      headers: ["content-type", `multipart/form-data; boundary=${boundary}`],
      upload: formOf(link, submission, boundary),
    });
    const json = {
      input_file_id: idIn(file.id),
      endpoint: endpointOf(submission.path),
      completion_window: "24h",
      metadata: { sluice: submission.tag },
    };
    const making = ask(link, { ...at(link, "POST", "/batches"), headers: submission.headers, json });
    return idIn((await unlessRefused(making, () => removeFile(link, json.input_file_id))).id);
  },

  async find(link, { tag, sinceMs }) {
    for (let query: object = { limit: 100 }; ;) {
      const page = await ask(link, at(link, "GET", "/batches", query));
      const newestFirst = objectsIn(page.data);
      const found = newestFirst.find(({ metadata }) => fieldsIn(metadata).sluice === tag);
      if (found) return { handle: idIn(found.id) };
      const last = newestFirst.at(-1);
      if (!page.has_more || !(Number(last?.created_at) * SECOND_MS >= sinceMs - CLOCK_SLACK_MS)) return {};
      query = { ...query, after: idIn(last?.id) };
    }
  },

  async poll(link, handle) {
    const { status, request_counts, errors } = await batchOf(link, handle);
    const { completed, failed } = fieldsIn(request_counts);
    const progress = { ended: ENDED.has(status), answered: sumOfCounts(completed, failed) };
    if (status !== "failed") return progress;
    const [first] = objectsIn(fieldsIn(errors).data);
    return { ...progress, failure: cleanMessage(link, errorMessageIn(first?.message)) };
  },

  async *results(link, handle) {
    for (const file of resultFilesOf(await batchOf(link, handle))) {
      for await (const line of download(link, at(link, "GET", `/files/${file}/content`), RESULT)) {
        const result = resultOf(link, line);
        if (result) yield result;
      }
    }
  },

  cancel: (link, handle) => tell(link, at(link, "POST", `/batches/${handle}/cancel`), [400, 404, 409]),

  /** The batch itself cannot be deleted, and holds no text. */
  async discard(link, handle) {
    const batch = await batchOf(link, handle);
    for (const file of [idIn(batch.input_file_id), ...resultFilesOf(batch)]) await removeFile(link, file);
  },
};
