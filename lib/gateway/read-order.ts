import { ABRIDGED_FROM_BYTES } from "@/lib/protocols/json-body";
import { withoutSignatures } from "@/lib/protocols/translation/call-ids";
import { TRANSLATED_ENDPOINTS } from "@/lib/protocols/translation/translate";
import type { CallRequest, Endpoint, Incoming } from "@/lib/protocols/types";
import type { Call, Order } from "./call";
import { inTurn, PACED_BODY_BYTES } from "./intake";
import { labelsOf, laneOf } from "./labels";
import type { Ownership } from "./objects/ownership";
import { kindsOf } from "./scopes";
import { Translations } from "./translations";

export function readRequest(endpoint: Endpoint, body: Buffer, incoming: Incoming): CallRequest {
  return endpoint.read(TRANSLATED_ENDPOINTS.has(endpoint.name) ? withoutSignatures(body) : body, incoming);
}

/** Reads an authenticated call's request, and refuses it unless the objects that it names are its tenant's. */
export async function readOrder(
  ownership: Ownership,
  call: Call,
  endpoint: Endpoint,
  body: Buffer,
): Promise<Order> {
  const read = (): CallRequest => readRequest(endpoint, body, call.client);
  const request = body.length < PACED_BODY_BYTES ? read() : await inTurn(call, read);
  // Kept until the answer, a long conversation's values would cost more to collect than they did to parse.
  if (body.length >= ABRIDGED_FROM_BYTES) request.prompt.shrink?.(() => read().prompt);
  const labels = labelsOf(call, request.endUser);
  const kinds = kindsOf(endpoint.name, request);
  const order: Order = { endpoint: endpoint.name, kinds, request, labels, lane: laneOf(call.client), body };
  call.order = order;
  if (request.objects.length > 0) order.providers = await ownership.forCall(call, request);
  else if (TRANSLATED_ENDPOINTS.has(endpoint.name))
    order.translations = new Translations(endpoint.name, body, call.client);
  return order;
}
