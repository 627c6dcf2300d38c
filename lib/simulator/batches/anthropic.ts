import { z } from "zod";
import { Failure, parseRequest } from "../failure";
import { pageOf, route } from "../objects/routes";
import { newId, Store } from "../store";
import type { Head, Route, SimulatedRequest } from "../types";
import { fileOf, timeOf, type Batch, type Line, type Order } from "./batch";
import type { Batches } from "./batches";

const PATH = "/v1/messages/batches";
const DAY_MS = 86_400_000;

const newBatch = z.object({
  requests: z.array(z.object({ custom_id: z.string().regex(/^[\w-]{1,64}$/), params: z.looseObject({}) })),
});

function written({ id, result }: Line, { ending }: Batch): string {
  let fields = `"type":"${ending === "expired" ? "expired" : "canceled"}"`;
  if (result?.status === 200) fields = `"type":"succeeded","message":${result.body}`;
  else if (result) fields = `"type":"errored","error":${result.body}`;
  return `{"custom_id":"${id}","result":{${fields}}}`;
}

function viewOf(batch: Batch, { headers }: Head): { id: string } {
  const { id, ending, cancelledMs, finished, failed, lines } = batch;
  const left = (when: Batch["ending"]): number => (ending === when ? lines.length - finished : 0);
  const view = {
    id,
    type: "message_batch",
    processing_status: ending ? "ended" : cancelledMs ? "canceling" : "in_progress",
    // Every request counts as processing until the whole batch has ended.
    request_counts: {
      processing: ending ? 0 : lines.length,
      succeeded: ending ? finished - failed : 0,
      errored: ending ? failed : 0,
      canceled: left("cancelled"),
      expired: left("expired"),
    },
    created_at: timeOf(batch.createdMs),
    expires_at: timeOf(batch.createdMs + DAY_MS),
    ended_at: timeOf(batch.endedMs) ?? null,
    cancel_initiated_at: timeOf(cancelledMs) ?? null,
    archived_at: null,
    results_url: ending ? `http://${headers.host}${PATH}/${id}/results` : null,
  };
  return view;
}

export function anthropicBatchRoutes(batches: Batches): Route[] {
  const results = new Store<Buffer>("batch");

  function orderOf({ body, headers, query }: SimulatedRequest): Order {
    const { requests } = parseRequest(newBatch, body);
    return {
      id: newId("msgbatch_"),
      protocol: "anthropic",
      head: { path: "/v1/messages", query, headers },
      lines: requests.map(({ custom_id, params }) => ({ id: custom_id, body: JSON.stringify(params) })),
      serviceTier: "batch",
      details: {},
      onEnd(batch) {
        const file = fileOf(batch, (line) => written(line, batch));
        results.put(batch.id, file, file.length);
      },
      isKept: ({ deleted }) => !deleted,
    };
  }

  function ended(id: string): Batch {
    const batch = batches.get("anthropic", id);
    if (!batch.ending) throw new Failure(400, "invalid_value", "The batch is still being processed.");
    return batch;
  }

  return [
    route("POST", PATH, (request) => viewOf(batches.add(orderOf(request)), request)),
    route("GET", PATH, (request) => {
      const query = new URLSearchParams(request.query);
      query.set("after", query.get("after_id") ?? "");
      return pageOf(
        batches.list("anthropic").map((batch) => viewOf(batch, request)),
        query,
      );
    }),
    route("GET", `${PATH}/*`, (request, id) => viewOf(batches.get("anthropic", id), request)),
    route("GET", `${PATH}/*/results`, (_, id) => results.get(ended(id).id)),
    route("POST", `${PATH}/*/cancel`, (request, id) =>
      viewOf(batches.cancel(batches.get("anthropic", id), 400), request),
    ),
    route("DELETE", `${PATH}/*`, (_, id) => {
      batches.remove(ended(id));
      if (results.has(id)) results.delete(id);
      return { id, message_batch_id: id, type: "message_batch_deleted" };
    }),
  ];
}
