import { Refusal } from "@/lib/core/refusals";
import type { Offer } from "@/lib/gateway/offer";
import { attemptOrder, usedBy } from "@/lib/gateway/serve-order";
import { settle } from "@/lib/gateway/settlement";
import { asLost } from "./record";
import type { Turn } from "./turn";

const PROMPT = "Hi";
/** The least that Responses accepts. */
const CAP = 16;

function fieldsFor(path: string, { provider }: Offer): object {
  if (path.endsWith("/embeddings")) return { input: PROMPT };
  if (path.endsWith("/responses")) return { input: PROMPT, max_output_tokens: CAP, store: false };
  const capField = path.endsWith("/messages") ? "max_tokens" : provider.options.outputCapField;
  return { messages: [{ role: "user", content: PROMPT }], [capField]: CAP };
}

/**
 * Says whether a route is up, by the smallest call that the batch could hold, at our cost. Running a good line again
 * might repeat what its tools did, and a batch may have none. A probe that can never be served counts as answered,
 * since the batch must end.
 */
export async function probe(turn: Turn, offer: Offer): Promise<boolean> {
  const { host } = turn.means;
  const body = Buffer.from(JSON.stringify({ model: offer.model.id, ...fieldsFor(turn.batch.path, offer) }));
  const line = { number: 0, body, terms: null };
  const call = turn.newCall(line);
  const seat = host.running.add(call);
  try {
    const { order } = await turn.read(line, call);
    order.providers = [offer.provider.id];
    const last = await attemptOrder(host, call, order);
    const { failure, outcome } = last;
    const settled = last.settled.cost === "0" ? undefined : asLost(last.settled);
    await settle(host, call, { ...last, settled }, usedBy(last));
    return !outcome.interruption && (!failure?.fault || failure.fault === "unfit");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return !turn.isPassing(error);
  } finally {
    host.running.remove(seat);
  }
}
