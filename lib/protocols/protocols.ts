import type { Protocol } from "@/lib/contracts/documents";
import { anthropic } from "./anthropic/protocol";
import { gemini } from "./gemini/protocol";
import { openai } from "./openai/protocol";
import type { Endpoint, Incoming, ProtocolSpec } from "./types";

/** OpenAI's is last, because its SDK has no mark of its own. */
const SPECS: ProtocolSpec[] = [anthropic, gemini, openai];

interface Destination {
  protocol: ProtocolSpec;
  /** Absent for a request that is not a metered call. */
  endpoint?: Endpoint;
}

const ENDPOINTS = SPECS.toReversed().flatMap((protocol) =>
  protocol.endpoints.map((endpoint) => ({ protocol, endpoint })),
);

export function specOf(name: Protocol): ProtocolSpec {
  return SPECS.find((spec) => spec.name === name)!;
}

/** Every request has a protocol, so that even a refusal comes in the caller's own shape. */
export function destinationOf(incoming: Incoming): Destination {
  const metered =
    incoming.method === "POST" && ENDPOINTS.find(({ endpoint }) => endpoint.path.test(incoming.path));
  return metered || { protocol: SPECS.find((spec) => spec.recognises(incoming))! };
}
