import { OLDEST_VERSION } from "@/lib/protocols/anthropic/headers";
import type { JsonObject } from "@/lib/protocols/json";
import { fieldsIn, objectsIn, textIn } from "@/lib/protocols/lenient";
import { AS_BYTES, wanted } from "@/lib/protocols/skim";
import { download, errorBytes, wrapped } from "./json-lines";
import { ask, idIn, sumOfCounts, tell, type ProviderRequest } from "./requests";
import {
  SENT_WITHIN_MS,
  CLOCK_SLACK_MS,
  ProviderRefused,
  type Link,
  type ProviderBatchApi,
  type ProviderResult,
  type Submission,
} from "./types";

const MESSAGES = /^\/v1\/messages(?=\?|$)/;
const BATCHES = "/v1/messages/batches";
const RESULT = wanted(["custom_id"], { result: wanted(["type", "error"], { message: AS_BYTES }) });
/** A batch keeps no tag, so each `custom_id` is the tag, this, and the line's id. */
const AFTER_TAG = "-";
const STATUSES = new Map<unknown, number>([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  ["rate_limit_error", 429],
  ["timeout_error", 504],
  ["overloaded_error", 529],
]);

function at(method: ProviderRequest["method"], path: string): ProviderRequest {
  return { method, path: BATCHES + path, headers: ["anthropic-version", OLDEST_VERSION] };
}

async function* bodyOf(submission: Submission): AsyncGenerator<Buffer> {
  yield Buffer.from('{"requests":[');
  let comma = "";
  for await (const { id, body } of submission.lines()) {
    yield wrapped(`${comma}{"custom_id":"${submission.tag}${AFTER_TAG}${id}","params":`, body, "}");
    comma = ",";
  }
  yield Buffer.from("]}");
}

function resultOf(link: Link, line: JsonObject): ProviderResult | null {
  const id = String(line.custom_id).split(AFTER_TAG).at(-1)!;
  const { type, message, error } = fieldsIn(line.result);
  if (type === "canceled" || type === "expired") return null;
  if (Buffer.isBuffer(message) && type === "succeeded") return { id, status: 200, body: message };
  const answer = fieldsIn(error);
  const status = STATUSES.get(fieldsIn(answer.error).type) ?? 500;
  return { id, status, body: errorBytes(link, answer), requestId: textIn(answer.request_id) };
}

/** Newest first. */
async function* batchesSince(link: Link, sinceMs: number): AsyncGenerator<JsonObject> {
  for (const query = new URLSearchParams({ limit: "100" }); ;) {
    const page = await ask(link, at("GET", `?${query}`));
    const batches = objectsIn(page.data);
    for (const batch of batches) {
      if (!(Date.parse(String(batch.created_at)) >= sinceMs - CLOCK_SLACK_MS)) return;
      yield batch;
    }
    if (!page.has_more) return;
    query.set("after_id", idIn(batches.at(-1)?.id));
  }
}

/** For a batch that has ended. Reads no more than its first result's id. */
async function hasTag(link: Link, handle: string, tag: string): Promise<boolean> {
  try {
    for await (const line of download(link, at("GET", `/${handle}/results`), wanted(["custom_id"])))
      return String(line.custom_id).startsWith(tag + AFTER_TAG);
  } catch (error) {
    if (!(error instanceof ProviderRefused && error.status === 404)) throw error;
  }
  return false;
}

export const anthropicBatches: ProviderBatchApi = {
  takes: (path) => MESSAGES.test(path),
  mostLines: 100_000,
  mostBytes: 245_000_000,

  async submit(link, submission) {
    const batch = await ask(link, {
      method: "POST",
      path: submission.path.replace(MESSAGES, BATCHES),
      headers: [...submission.headers, "content-type", "application/json"],
      upload: bodyOf(submission),
    });
    return idIn(batch.id);
  },

  /** Only its results show whose a batch is, so one of the right size is unsure until it has ended. */
  async find(link, { tag, sinceMs, lines, isTaken }) {
    let unsure = false;
    for await (const batch of batchesSince(link, sinceMs)) {
      const handle = idIn(batch.id);
      if (sumOfCounts(...Object.values(fieldsIn(batch.request_counts))) !== lines || (await isTaken(handle)))
        continue;
      if (batch.processing_status !== "ended")
        unsure ||= Date.parse(String(batch.created_at)) < sinceMs + SENT_WITHIN_MS;
      else if (await hasTag(link, handle, tag)) return { handle };
    }
    return { unsure };
  },

  async poll(link, handle) {
    const batch = await ask(link, at("GET", `/${handle}`));
    const { succeeded, errored } = fieldsIn(batch.request_counts);
    return { ended: batch.processing_status === "ended", answered: sumOfCounts(succeeded, errored) };
  },

  /** The batch's `results_url` could name any host, so the documented path is used. */
  async *results(link, handle) {
    for await (const line of download(link, at("GET", `/${handle}/results`), RESULT)) {
      const result = resultOf(link, line);
      if (result) yield result;
    }
  },

  cancel: (link, handle) => tell(link, at("POST", `/${handle}/cancel`), [400, 404, 409]),
  discard: (link, handle) => tell(link, at("DELETE", `/${handle}`), [404]),
};
