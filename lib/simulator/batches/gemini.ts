import { z } from "zod";
import { parseRequest } from "../failure";
import { VERSION } from "../objects/gemini";
import { route, type StoredFile } from "../objects/routes";
import { newId, type Store } from "../store";
import type { Route, SimulatedRequest } from "../types";
import { fileOf, timeOf, valuesIn, type Batch, type Line, type Order } from "./batch";
import type { Batches } from "./batches";

const PATH = `${VERSION}/batches`;
const STATES = { completed: "SUCCEEDED", cancelled: "CANCELLED", expired: "EXPIRED", refused: "FAILED" };
/** A line's error has a google.rpc.Code in place of the HTTP status. */
const CODES: Record<number, number> = { 400: 3, 403: 7, 404: 5, 429: 8, 503: 14, 504: 4 };
const INTERNAL = 13;

const request = z.looseObject({});
const keyed = z.object({ key: z.string().max(512), request });
const inlined = z.object({ request, metadata: z.unknown().optional() });
const newBatch = z.object({
  batch: z.object({
    displayName: z.string().max(512).optional(),
    inputConfig: z.union([
      z.object({ fileName: z.string() }),
      z.object({ requests: z.object({ requests: z.array(inlined) }) }),
    ]),
  }),
});

function outcomeOf({ result }: Line): string {
  if (!result) return '"error":{"code":1,"message":"The operation was cancelled."}';
  if (result.status === 200) return `"response":${result.body}`;
  const { message } = (JSON.parse(result.body) as { error: { message: string } }).error;
  return `"error":${JSON.stringify({ code: CODES[result.status] ?? INTERNAL, message })}`;
}

function orderOf({ body, headers, query }: SimulatedRequest, model: string, files: Store<StoredFile>): Order {
  const { displayName, inputConfig } = parseRequest(newBatch, body).batch;
  const inputFile = "fileName" in inputConfig ? inputConfig.fileName.replace("files/", "") : undefined;
  // The id of an inlined request holds its place, and what is to be echoed.
  const requests =
    "requests" in inputConfig
      ? inputConfig.requests.requests.map(({ request, metadata = {} }, index) => ({
          key: `${index} ${JSON.stringify(metadata)}`,
          request,
        }))
      : valuesIn(files.get(inputFile!).content).map((value) => parseRequest(keyed, value));
  const id = newId("");
  const isInline = inputFile === undefined;
  return {
    id,
    protocol: "gemini",
    head: { path: `/v1beta/models/${model}:generateContent`, query, headers },
    lines: requests.map(({ key, request }) => ({ id: key, body: JSON.stringify(request) })),
    serviceTier: "standard",
    details: { displayName, model: `models/${model}`, isInline },
    onEnd(batch) {
      // An expired batch gives no results.
      if (batch.ending === "expired") return;
      const nameOf = ({ id }: Line): string =>
        isInline ? `"metadata":${id.replace(/^\d+ /, "")}` : `"key":${JSON.stringify(id)}`;
      const content = fileOf(batch, (line) => `{${outcomeOf(line)},${nameOf(line)}}`);
      files.put(`batch-${id}`, { description: { name: `files/batch-${id}` }, content }, content.length);
    },
    isKept: ({ deleted }) => !deleted || files.has(inputFile ?? "") || files.has(`batch-${id}`),
  };
}

function viewOf(batch: Batch, files: Store<StoredFile>): object {
  const { id, ending, finished, failed, lines } = batch;
  const { isInline, ...details } = batch.details;
  const file = `batch-${id}`;
  const inline = (): object => ({ inlinedResponses: valuesIn(files.get(file).content).reverse() });
  const output = files.has(file)
    ? isInline
      ? { inlinedResponses: inline() }
      : { responsesFile: `files/${file}` }
    : undefined;
  const metadata = {
    ...details,
    name: `batches/${id}`,
    state: `BATCH_STATE_${ending ? STATES[ending] : finished > 0 ? "RUNNING" : "PENDING"}`,
    createTime: timeOf(batch.createdMs),
    endTime: timeOf(batch.endedMs),
    batchStats: {
      requestCount: String(lines.length),
      successfulRequestCount: String(finished - failed),
      failedRequestCount: String(failed),
      pendingRequestCount: String(lines.length - finished),
    },
    output,
  };
  return { name: metadata.name, metadata, done: Boolean(ending) };
}

export function geminiBatchRoutes(batches: Batches, files: Store<StoredFile>): Route[] {
  return [
    route("POST", `${VERSION}/models/*:batchGenerateContent`, (request, model) =>
      viewOf(batches.add(orderOf(request, encodeURIComponent(model), files)), files),
    ),
    route("GET", PATH, ({ query }) => {
      const newestFirst = batches.list("gemini").reverse();
      const start = Number(query.get("pageToken"));
      const end = start + (Number(query.get("pageSize")) || 50);
      const operations = newestFirst.slice(start, end).map((batch) => viewOf(batch, files));
      return { operations, nextPageToken: end < newestFirst.length ? String(end) : undefined };
    }),
    route("GET", `${PATH}/*`, (_, id) => viewOf(batches.get("gemini", id), files)),
    route("POST", `${PATH}/*:cancel`, (_, id) => (batches.cancel(batches.get("gemini", id), 400), {})),
    route("DELETE", `${PATH}/*`, (_, id) => ((batches.get("gemini", id).deleted = true), {})),
  ];
}
