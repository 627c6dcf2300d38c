import { Refusal } from "@/lib/core/refusals";
import { ENDPOINT_KIND_LABELS, type EndpointKind, type Scopes } from "@/lib/core/scopes";
import type { CallRequest } from "@/lib/protocols/types";

const KINDS: Record<string, EndpointKind> = {
  embeddings: "embeddings",
  embedContent: "embeddings",
  batchEmbedContents: "embeddings",
  input_tokens: "counting",
  count_tokens: "counting",
  countTokens: "counting",
};

/** A call that names a stored object can read it through the model, so it needs that scope too. */
export function kindsOf(endpoint: string, { objects }: CallRequest): EndpointKind[] {
  const kind = KINDS[endpoint] ?? "generation";
  return objects.some(({ inner }) => !inner) ? [kind, "objects"] : [kind];
}

export function modelOutOfScope(scopes: Scopes | undefined, modelId: string): Refusal | undefined {
  if (!scopes?.models || scopes.models.includes(modelId)) return undefined;
  const message = `This key or token may not call the model "${modelId.slice(0, 200)}". GET /v1/models lists those that it can.`;
  return new Refusal("out_of_scope", message, { param: "model" });
}

export function kindOutOfScope(scopes: Scopes | undefined, kinds: EndpointKind[]): Refusal | undefined {
  const allowed = scopes?.endpoints;
  const lacking = allowed && kinds.find((kind) => !allowed.includes(kind));
  if (!lacking) return undefined;
  return new Refusal(
    "out_of_scope",
    `This key or token may not be used for ${ENDPOINT_KIND_LABELS[lacking]}.`,
  );
}
