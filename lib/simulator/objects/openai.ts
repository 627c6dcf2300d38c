import { z } from "zod";
import { parseRequest } from "../failure";
import { newId, Store } from "../store";
import type { Route } from "../types";
import { Parents } from "./parents";
import { formIn, nowInSeconds, pageOf, route, type StoredFile } from "./routes";

const withItems = z
  .object({ items: z.array(z.looseObject({})).max(20).nullish(), metadata: z.unknown().optional() })
  .default({});
const withFiles = z.object({
  name: z.string().optional(),
  file_id: z.string().optional(),
  file_ids: z.array(z.string()).max(2000).default([]),
});

export type Files = Store<StoredFile & { filename: string }>;

function fileIdsIn(body: unknown): string[] {
  const { file_id, file_ids } = parseRequest(withFiles, body);
  return file_id ? [file_id] : file_ids;
}

function fileRoutes(files: Files): Route[] {
  return [
    route("POST", "/v1/files", async (request) => {
      const { form, file, content } = await formIn(request);
      const [id, filename] = [newId("file-"), file.name];
      const made = { created_at: nowInSeconds(), purpose: form.get("purpose"), status: "processed" };
      const description = { id, object: "file", bytes: file.size, filename, ...made };
      return files.put(id, { description, content, filename }, request.bytes.length).description;
    }),
    route("GET", "/v1/files/*", (_, id) => files.get(id).description),
    route("GET", "/v1/files/*/content", (_, id) => files.get(id).content),
    route("DELETE", "/v1/files/*", (_, id) => {
      files.delete(id);
      return { id, object: "file", deleted: true };
    }),
  ];
}

function conversationRoutes(): Route[] {
  const conversations = new Parents("conversation", "/v1/conversations/*");
  const itemsIn = (body: unknown): { id: string }[] =>
    (parseRequest(withItems, body).items ?? []).map((item) => ({
      id: newId("msg_"),
      type: "message",
      ...item,
    }));
  return [
    route("POST", "/v1/conversations", ({ body }) => {
      const { metadata = {} } = parseRequest(withItems, body);
      const description = {
        id: newId("conv_"),
        object: "conversation",
        created_at: nowInSeconds(),
        metadata,
      };
      return conversations.put({ description, children: itemsIn(body) });
    }),
    route("POST", "/v1/conversations/*/items", ({ body }, id) =>
      pageOf(conversations.add(id, itemsIn(body)), new URLSearchParams({ order: "asc" })),
    ),
    ...conversations.routes("items", (conversation) => conversation),
  ];
}

function vectorStoreRoutes(files: Files): Route[] {
  const stores = new Parents("vector_store", "/v1/vector_stores/*");
  const attached = (storeId: string, body: unknown): { id: string }[] =>
    fileIdsIn(body).map((id) => {
      const usage_bytes = files.get(id).content.length;
      return { id, object: "vector_store.file", vector_store_id: storeId, status: "completed", usage_bytes };
    });
  const textOf = (id: string): object[] => [
    { type: "text", text: files.get(id).content.toString("utf8", 0, 4000) },
  ];
  const batch = (id: string, storeId: string): object => {
    const { description } = stores.get(storeId);
    return { id, object: "vector_store.files_batch", vector_store_id: description.id, status: "completed" };
  };
  return [
    route("POST", "/v1/vector_stores", ({ body }) => {
      const [id, { name }] = [newId("vs_"), parseRequest(withFiles, body)];
      const description = {
        id,
        object: "vector_store",
        name,
        created_at: nowInSeconds(),
        status: "completed",
      };
      return stores.put({ description, children: attached(id, body) });
    }),
    route("POST", "/v1/vector_stores/*/files", ({ body }, id) => stores.add(id, attached(id, body))[0] ?? {}),
    route("GET", "/v1/vector_stores/*/files/*/content", (_, id, fileId) => ({
      object: "vector_store.file_content.page",
      data: textOf(stores.child(id, fileId).id),
    })),
    route("POST", "/v1/vector_stores/*/file_batches", ({ body }, id) => {
      stores.add(id, attached(id, body));
      return batch(newId("vsfb_"), id);
    }),
    route("GET", "/v1/vector_stores/*/file_batches/*", (_, id, batchId) => batch(batchId, id)),
    route("POST", "/v1/vector_stores/*/search", (_, id) => ({
      object: "vector_store.search_results.page",
      data: stores
        .get(id)
        .children.slice(0, 10)
        .map(({ id }) => ({ file_id: id, filename: files.get(id).filename, score: 1, content: textOf(id) })),
    })),
    ...stores.routes("files", (_, id) => ({ id, object: "vector_store.file.deleted", deleted: true })),
  ];
}

function containerRoutes(files: Files): Route[] {
  const containers = new Parents("container", "/v1/containers/*");
  const contents = new Store<Buffer>("container file");
  const placed = (
    containerId: string,
    { filename, content }: { filename: string; content: Buffer },
  ): { id: string } => {
    const id = newId("cfile_");
    const bytes = contents.put(id, content, content.length).length;
    const file = {
      id,
      object: "container.file",
      container_id: containerId,
      path: `/mnt/data/${filename}`,
      bytes,
    };
    return file;
  };
  const copied = (id: string, body: unknown): { id: string }[] =>
    fileIdsIn(body).map((each) => placed(id, files.get(each)));
  return [
    route("POST", "/v1/containers", ({ body }) => {
      const [id, { name }] = [newId("cntr_"), parseRequest(withFiles, body)];
      const description = { id, object: "container", name, created_at: nowInSeconds(), status: "running" };
      return containers.put({ description, children: copied(id, body) });
    }),
    route("POST", "/v1/containers/*/files", async (request, id) => {
      if (request.body) return containers.add(id, copied(id, request.body))[0] ?? {};
      const { file, content } = await formIn(request);
      return containers.add(id, [placed(id, { filename: file.name, content })])[0]!;
    }),
    route("GET", "/v1/containers/*/files/*/content", (_, id, fileId) =>
      contents.get(containers.child(id, fileId).id),
    ),
    ...containers.routes("files", (_, id) => ({ id, object: "container.file.deleted", deleted: true })),
  ];
}

/** There are no lists of the whole account, because the gateway never asks for one. */
export function openaiObjectRoutes(files: Files): Route[] {
  return [
    ...fileRoutes(files),
    ...conversationRoutes(),
    ...vectorStoreRoutes(files),
    ...containerRoutes(files),
  ];
}
