import type { ObjectKind } from "@/lib/core/objects";

export const KIND_LABELS: Record<ObjectKind, string> = {
  response: "Response",
  item: "Item",
  conversation: "Conversation",
  file: "File",
  vector_store: "Vector store",
  container: "Container",
  cached_content: "Cached content",
};
