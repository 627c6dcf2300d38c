import { z } from "zod";
import { parseRequest } from "../failure";
import { newId, Store } from "../store";
import { tokensIn } from "../output";
import type { Answer, Route, SimulatedRequest } from "../types";
import { route, type StoredFile } from "./routes";

export const VERSION = "/v1(?:beta)?";

const uploadStart = z.object({
  file: z.object({ displayName: z.string().max(512).optional(), mimeType: z.string().max(200).optional() }),
});
const content = z.object({ parts: z.array(z.object({ text: z.string().optional() })).default([]) });
const expiry = z.object({
  ttl: z
    .string()
    .regex(/^\d{1,9}(\.\d+)?s$/)
    .default("3600s"),
  expireTime: z.iso.datetime({ offset: true }).optional(),
});
const newCache = expiry.extend({
  model: z.string().max(200),
  displayName: z.string().max(128).optional(),
  contents: z.array(content).default([]),
  systemInstruction: content.optional(),
});

interface Cache {
  name: string;
  expireTime: string;
  usageMetadata: { totalTokenCount: number };
}

function expireTimeOf({ ttl, expireTime }: z.infer<typeof expiry>, now: Date): string {
  return expireTime ?? new Date(now.getTime() + parseFloat(ttl) * 1000).toISOString();
}

function fileRoutes(files: Store<StoredFile>): Route[] {
  const uploads = new Store<StoredFile>("upload");

  function upload({ path, query, headers, bytes }: SimulatedRequest): Answer {
    const id = query.get("upload_id") ?? newId("");
    if (!query.has("upload_id")) {
      uploads.put(id, {
        description: parseRequest(uploadStart, JSON.parse(bytes.toString())).file,
        content: Buffer.alloc(0),
      });
      const url = `http://${headers.host}${path}?upload_id=${id}`;
      return {
        headers: { "x-goog-upload-url": url, "x-goog-upload-status": "active" },
        body: () => Buffer.alloc(0),
      };
    }
    const begun = uploads.get(id);
    const content = Buffer.concat([begun.content, bytes]);
    if (!headers["x-goog-upload-command"]?.includes("finalize")) {
      uploads.put(id, { ...begun, content }, content.length);
      return { headers: { "x-goog-upload-status": "active" }, body: () => Buffer.alloc(0) };
    }
    uploads.delete(id);
    const name = `files/${id}`;
    const uri = `https://generativelanguage.googleapis.com/v1beta/${name}`;
    const file = { ...begun.description, name, uri, sizeBytes: String(content.length), state: "ACTIVE" };
    files.put(id, { description: file, content }, content.length);
    return { headers: { "x-goog-upload-status": "final" }, body: () => ({ file }) };
  }

  return [
    { method: "POST", path: new RegExp(`^/upload${VERSION}/files$`), raw: true, serve: upload },
    route("GET", `${VERSION}/files/*`, (_, id) => files.get(id).description),
    route("GET", `(?:/download)?${VERSION}/files/*:download`, (_, id) => files.get(id).content),
    route("DELETE", `${VERSION}/files/*`, (_, id) => (files.delete(id), {})),
  ];
}

function cacheRoutes(caches: Store<Cache>): Route[] {
  const nameOf = (id: string): string => `cachedContents/${id}`;
  return [
    route("POST", `${VERSION}/cachedContents`, ({ body }) => {
      const asked = parseRequest(newCache, body);
      const texts = [...asked.contents, asked.systemInstruction].flatMap((each) =>
        each?.parts.map((part) => part.text),
      );
      const [name, now] = [nameOf(newId("")), new Date()];
      const { model, displayName } = asked;
      const times = { createTime: now.toISOString(), expireTime: expireTimeOf(asked, now) };
      const usageMetadata = { totalTokenCount: tokensIn(texts) };
      const cache = { name, model, displayName, ...times, usageMetadata };
      return caches.put(name, cache);
    }),
    route("GET", `${VERSION}/cachedContents/*`, (_, id) => caches.get(nameOf(id))),
    route("PATCH", `${VERSION}/cachedContents/*`, ({ body }, id) =>
      Object.assign(caches.get(nameOf(id)), {
        expireTime: expireTimeOf(parseRequest(expiry, body), new Date()),
      }),
    ),
    route("DELETE", `${VERSION}/cachedContents/*`, (_, id) => (caches.delete(nameOf(id)), {})),
  ];
}

export function geminiObjectRoutes(files: Store<StoredFile>): Route[] {
  return [...fileRoutes(files), ...cacheRoutes(new Store("cached content"))];
}
