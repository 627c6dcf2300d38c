import { parseRequest } from "../failure";
import { pageOf } from "../objects/routes";
import type { Answer, Route, SimulatedRequest } from "../types";
import { SimulatedResponse } from "./response";
import { inputTokensOf, requestSchema, type ResponsesRequest } from "./responses-request";
import { newId, Store } from "../store";

const ONE_RESPONSE = /^\/v1\/responses\/([^/]+)$/;

export function responseRoutes(): Route[] {
  const stored = new Store<SimulatedResponse>("response");
  const inputs = new Store<{ id: string }[]>("response");

  function inputTokens(request: ResponsesRequest): number {
    const previous = request.previous_response_id ? stored.get(request.previous_response_id) : null;
    return inputTokensOf(request) + (previous ? previous.inputTokens + previous.tokens : 0);
  }

  function create({ body, bytes, script }: SimulatedRequest): Answer {
    const request = parseRequest(requestSchema, body);
    const response = new SimulatedResponse(request, script, inputTokens(request));
    const queued = Boolean(request.background) && !request.stream;
    if (request.store !== false || request.background) {
      stored.put(response.id, response, bytes.length);
      const items = Array.isArray(request.input)
        ? request.input
        : [{ type: "message", role: "user", content: request.input }];
      inputs.put(
        response.id,
        items.map((item) => ({ id: newId("msg_"), ...item })),
        bytes.length + 200 * items.length,
      );
    }
    return {
      work: {
        inputTokens: response.inputTokens,
        outputTokens: response.tokens,
        cap: request.max_output_tokens,
      },
      body: () => (queued ? response.begun("queued") : response.current()),
      stream: request.stream ? response : undefined,
      background: queued,
    };
  }

  function count({ body }: SimulatedRequest): Answer {
    const tokens = inputTokens(parseRequest(requestSchema, body));
    return { body: () => ({ object: "response.input_tokens", input_tokens: tokens }) };
  }

  function compact({ body, script }: SimulatedRequest): Answer {
    const request = parseRequest(requestSchema, body);
    const response = new SimulatedResponse(request, script, inputTokens(request));
    const output = [{ id: newId("cmp_"), type: "compaction", encrypted_content: newId("") }];
    return {
      work: { inputTokens: response.inputTokens, outputTokens: response.tokens },
      body: () => ({ ...response.current(), object: "response.compaction", output }),
    };
  }

  function retrieve({ params: [id] }: SimulatedRequest): Answer {
    const response = stored.get(id!);
    return { body: () => response.current() };
  }

  function listInput({ params: [id], query }: SimulatedRequest): Answer {
    const page = pageOf(inputs.get(stored.get(id!).id), query);
    return { body: () => page };
  }

  function cancel(request: SimulatedRequest): Answer {
    stored.get(request.params[0]!).cancel();
    return retrieve(request);
  }

  function remove({ params: [id] }: SimulatedRequest): Answer {
    stored.delete(id!);
    return { body: () => ({ id, object: "response", deleted: true }) };
  }

  return [
    { method: "POST", path: /^\/v1\/responses$/, serve: create },
    { method: "POST", path: /^\/v1\/responses\/input_tokens$/, serve: count },
    { method: "POST", path: /^\/v1\/responses\/compact$/, serve: compact },
    { method: "GET", path: ONE_RESPONSE, serve: retrieve },
    { method: "POST", path: /^\/v1\/responses\/([^/]+)\/cancel$/, serve: cancel },
    { method: "GET", path: /^\/v1\/responses\/([^/]+)\/input_items$/, serve: listInput },
    { method: "DELETE", path: ONE_RESPONSE, serve: remove },
  ];
}
