import { unescape } from "node:querystring";
import type { PublishedModel } from "@/lib/contracts/documents";
import { Refusal } from "@/lib/core/refusals";
import { TRANSLATED_ENDPOINTS } from "@/lib/protocols/translation/translate";
import type { Dialect, ProtocolSpec } from "@/lib/protocols/types";
import type { Call } from "./call";
import type { Caller } from "./caller";
import { modelOutOfScope } from "./scopes";

export const MODELS_PATH = /^\/v1(?:beta)?\/models(?:\/(.+))?$/;

/** Whether a call in this protocol would find a route. */
export function canCall(caller: Caller, modelId: string, protocol: ProtocolSpec, timeMs: number): boolean {
  const offers = protocol.endpoints.some(({ name }) => TRANSLATED_ENDPOINTS.has(name))
    ? caller.offersOf(modelId, timeMs)
    : caller.nativeOffersOf(modelId, protocol.name, timeMs);
  return !(offers instanceof Refusal);
}

/** Those that the call's key or token would not be refused for. */
export function modelsOf({ protocol, startMs, claims }: Call, caller: Caller): PublishedModel[] {
  if ((claims ?? caller.key).endpoints?.every((kind) => kind === "objects")) return [];
  return [...caller.catalog.models.values()].filter(
    ({ id }) => !modelOutOfScope(claims, id) && canCall(caller, id, protocol, startMs),
  );
}

/** The list of a caller's models, or the one that the path names. */
export function describeModels(path: string, models: PublishedModel[], dialect: Dialect): string {
  const named = MODELS_PATH.exec(path)?.[1];
  if (!named) return dialect.modelList(models);
  const id = unescape(named);
  const model = models.find((each) => each.id === id);
  if (!model) throw new Refusal("model_not_found", `The model "${id}" is not one that you can call.`);
  return dialect.model(model);
}
