import { geminiDialect } from "@/lib/protocols/gemini/dialect";
import type { JsonObject } from "@/lib/protocols/json";
import { errorMessageIn, fieldsIn, objectsIn, textIn } from "@/lib/protocols/lenient";
import { AS_BYTES, wanted } from "@/lib/protocols/skim";
import { download, errorBytes, wrapped } from "./json-lines";
import { ask, cleanMessage, idIn, send, sumOfCounts, tell, unlessRefused } from "./requests";
import {
  CLOCK_SLACK_MS,
  ProviderRefused,
  type Link,
  type ProviderBatchApi,
  type ProviderResult,
  type Submission,
} from "./types";

// A batch does not say which file it was made of. So a handle is "BATCH FILE", and a display name "TAG FILE".

/** It takes all that the other version does. */
const VERSION = "/v1beta";
const UPLOADS = `/upload${VERSION}/files`;
const GENERATE = /^\/v1(?:beta)?\/(models\/[^/:]+):generateContent$/;
const ENDED = /_(SUCCEEDED|FAILED|CANCELLED|EXPIRED)$/;
const RESULT = wanted(["key", "error"], { response: AS_BYTES });
/** By google.rpc.Code, in which a line's error is given. */
const STATUSES = [500, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
const CANCELLED = 499;

const pathOf = (handle: string): string => `${VERSION}/batches/${handle.split(" ")[0]}`;
const batchOf = (link: Link, handle: string): Promise<JsonObject> =>
  ask(link, { method: "GET", path: pathOf(handle) });

/** A file that is gone is a 403, and one that Gemini made itself may be a 400. That one goes with its batch. */
const removeFile = (link: Link, id: string): Promise<void> =>
  tell(link, { method: "DELETE", path: `${VERSION}/files/${id}` }, [400, 403, 404]);

function resultFilesOf({ metadata, response }: JsonObject): string[] {
  const name = fieldsIn(fieldsIn(metadata).output).responsesFile ?? fieldsIn(response).responsesFile;
  return name ? [idIn(name)] : [];
}

async function* fileOf(submission: Submission): AsyncGenerator<Buffer> {
  for await (const { id, body } of submission.lines())
    yield wrapped(`{"key":"${id}","request":`, body, "}\n");
}

async function upload(link: Link, submission: Submission): Promise<string> {
  let bytes = 0;
  for await (const line of fileOf(submission)) bytes += line.length;
  const begun = await send(link, {
    method: "POST",
    path: UPLOADS,
    headers: [
      ...["x-goog-upload-protocol", "resumable", "x-goog-upload-command", "start"],
      ...["x-goog-upload-header-content-length", String(bytes)],
      ...["x-goog-upload-header-content-type", "application/jsonl"],
    ],
    json: { file: { displayName: submission.tag, mimeType: "application/jsonl" } },
  });
  await begun.body.dump();
  // The address could name any host. Only its query is needed, which names the upload.
  const { search } = new URL(String(begun.headers["x-goog-upload-url"]), link.upstream.origin);
  if (!search) throw new ProviderRefused(501, "It gave no address for the upload.");
  const { file } = await ask(link, {
    method: "POST",
    path: UPLOADS + search,
    headers: [
      ...["x-goog-upload-command", "upload, finalize", "x-goog-upload-offset", "0"],
      ...["content-length", String(bytes)],
    ],
    upload: fileOf(submission),
  });
  return idIn(fieldsIn(file).name);
}

function resultOf(link: Link, line: JsonObject): ProviderResult | null {
  const id = String(line.key);
  if (!line.error && Buffer.isBuffer(line.response)) return { id, status: 200, body: line.response };
  const error = fieldsIn(line.error);
  const code = Number(error.code);
  const status = code >= 400 && code <= 599 ? code : (STATUSES[code] ?? 500);
  if (status === CANCELLED) return null;
  return { id, status, body: errorBytes(link, { error: { ...error, code: status } }) };
}

export const geminiBatches: ProviderBatchApi = {
  takes: (path) => GENERATE.test(path),
  mostLines: 200_000,
  mostBytes: 1_900_000_000,

  async submit(link, submission) {
    const file = await upload(link, submission);
    const making = ask(link, {
      method: "POST",
      path: submission.path.replace(GENERATE, `${VERSION}/$1:batchGenerateContent`),
      headers: submission.headers,
      json: {
        batch: { displayName: `${submission.tag} ${file}`, inputConfig: { fileName: `files/${file}` } },
      },
    });
    return `${idIn((await unlessRefused(making, () => removeFile(link, file))).name)} ${file}`;
  },

  async find(link, { tag, sinceMs }) {
    for (const query = new URLSearchParams({ pageSize: "100" }); ;) {
      const page = await ask(link, { method: "GET", path: `${VERSION}/batches?${query}` });
      const newestFirst = objectsIn(page.operations);
      for (const { name, metadata } of newestFirst) {
        const [mark, file] = String(fieldsIn(metadata).displayName).split(" ");
        if (mark === tag) return { handle: `${idIn(name)} ${idIn(file)}` };
      }
      const lastMs = Date.parse(String(fieldsIn(newestFirst.at(-1)?.metadata).createTime));
      const next = textIn(page.nextPageToken);
      if (!next || !(lastMs >= sinceMs - CLOCK_SLACK_MS)) return {};
      query.set("pageToken", next);
    }
  },

  async poll(link, handle) {
    const batch = await batchOf(link, handle);
    const { state, batchStats } = fieldsIn(batch.metadata);
    const { successfulRequestCount, failedRequestCount } = fieldsIn(batchStats);
    const ending = ENDED.exec(String(state))?.[1];
    const progress = {
      ended: Boolean(ending),
      answered: sumOfCounts(successfulRequestCount, failedRequestCount),
    };
    if (ending !== "FAILED") return progress;
    const error = geminiDialect.readError(Buffer.from(JSON.stringify(batch)));
    return { ...progress, failure: cleanMessage(link, errorMessageIn(error?.message)) };
  },

  async *results(link, handle) {
    for (const file of resultFilesOf(await batchOf(link, handle))) {
      // Without the prefix, Gemini answers with a redirect to here.
      const path = `/download${VERSION}/files/${file}:download?alt=media`;
      for await (const line of download(link, { method: "GET", path }, RESULT)) {
        const result = resultOf(link, line);
        if (result) yield result;
      }
    }
  },

  cancel: (link, handle) =>
    tell(link, { method: "POST", path: `${pathOf(handle)}:cancel`, json: {} }, [400, 404, 409]),

  async discard(link, handle) {
    await removeFile(link, handle.split(" ")[1]!);
    const batch = await batchOf(link, handle).catch((error: unknown) => {
      if (error instanceof ProviderRefused && error.status === 404) return {};
      throw error;
    });
    for (const file of resultFilesOf(batch)) await removeFile(link, file);
    await tell(link, { method: "DELETE", path: pathOf(handle) }, [404]);
  },
};
