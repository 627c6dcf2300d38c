import { newId, Store } from "../store";
import type { Route } from "../types";
import { formIn, route, type StoredFile } from "./routes";

export function anthropicObjectRoutes(): Route[] {
  const files = new Store<StoredFile>("file");
  return [
    route("POST", "/v1/files", async (request) => {
      const { file, content } = await formIn(request);
      const id = newId("file_");
      const facts = { filename: file.name, mime_type: file.type, size_bytes: file.size, downloadable: true };
      const description = { id, type: "file", created_at: new Date().toISOString(), ...facts };
      return files.put(id, { description, content }, request.bytes.length).description;
    }),
    route("GET", "/v1/files/*", (_, id) => files.get(id).description),
    route("GET", "/v1/files/*/content", (_, id) => files.get(id).content),
    route("DELETE", "/v1/files/*", (_, id) => {
      files.delete(id);
      return { id, type: "file_deleted" };
    }),
  ];
}
