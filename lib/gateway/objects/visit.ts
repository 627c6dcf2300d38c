import { NO_CORRECTIONS } from "@/lib/admission/holds";
import { Refusal } from "@/lib/core/refusals";
import type { JsonObject } from "@/lib/protocols/json";
import { matchObjectRoute } from "@/lib/protocols/objects/match";
import type { Bill, Listing } from "@/lib/protocols/objects/types";
import { pollNow } from "@/lib/usage/background-calls";
import { Admitter, type Admitted } from "../admit";
import { headersFor, sendFailure, sendJson } from "../answers";
import type { Call, Order } from "../call";
import type { Caller } from "../caller";
import type { Host } from "../host";
import { labelsOf } from "../labels";
import type { Offer } from "../offer";
import { cancellationOf, settle, settlementOf } from "../settlement";
import { MODEL_HEADER, offerFor, usableOffers } from "./choice";
import { readErrand, requestOf, type Errand } from "./errand";
import { listOwn, type KeptHere } from "./lists";
import { objectNotFound, orUnavailable } from "./ownership";
import { ObjectRelay, ProviderFailed } from "./relay";
import { NO_SUCH_UPLOAD } from "./tickets";
import { Trips } from "./trip";
import { inTurn } from "./turns";

/** From a route that looked at the request first. */
interface Handover {
  /** The request's body, which it has begun to read. */
  file?: AsyncIterable<Uint8Array>;
  keptHere?: KeptHere;
}

const providersOf = (offers: Offer[]): string[] => [...new Set(offers.map(({ provider }) => provider.id))];

/** One request about stored objects, from its key to its answer. */
class Visit {
  private readonly trips: Trips;

  constructor(
    private readonly host: Host,
    private readonly call: Call,
    private readonly errand: Errand,
    private readonly keptHere?: KeptHere,
  ) {
    this.trips = new Trips(call);
  }

  async serve(): Promise<void> {
    const { route, reading } = this.errand;
    const offers = await this.offers();
    if (route.listing) return this.list(route.listing, offers);
    if (reading?.bill) return this.serveBilled(offers, reading.bill);
    const billFor = reading?.billFor;
    if (billFor) {
      return inTurn(this.call.caller!.tenant.id, this.errand.objects[0]!.id, async () =>
        this.serveBilled(offers, billFor(await this.current(offers))),
      );
    }

    const { relay, outcome, failure } = await this.unbilled(offers, async (relay) => {
      await this.settleBackgroundCall(relay.providerId);
      return { relay, ...(await relay.carry()) };
    });
    await relay.conclude(outcome, failure);
  }

  /** So that the items of a finished response are the tenant's when it sees them, and deleting one evades no charge. */
  private async settleBackgroundCall(provider: string): Promise<void> {
    const [target] = this.errand.objects;
    if (target?.kind !== "response") return;
    const unsettled = await orUnavailable(pollNow(provider, target.id));
    if (!unsettled || this.errand.route.method !== "DELETE") return;
    throw new Refusal(
      "invalid_request",
      "This background response is still running. Cancel it before deleting it.",
    );
  }

  /** The ways to a provider that may serve the errand, the preferred first. */
  private async offers(): Promise<Offer[]> {
    const { call } = this;
    const { references, reading, ticket, route } = this.errand;
    const model =
      reading?.model ??
      (references.length > 0 || route.listing || ticket ? undefined : call.client.header(MODEL_HEADER));
    const usable = (caller: Caller): Offer[] => {
      const refusal = model !== undefined && caller.nativeOffersOf(model, call.protocol.name, call.startMs);
      if (refusal instanceof Refusal) throw refusal;
      return usableOffers(caller, call).filter((offer) => model === undefined || offer.model.id === model);
    };
    let providers = ticket && [ticket.provider];
    if (references.length > 0)
      providers = await this.host.ownership.providersOf(call, references, (caller) =>
        providersOf(usable(caller)),
      );
    const offers = usable(call.caller!).filter(({ provider }) => providers?.includes(provider.id) ?? true);
    if (ticket && offers.length === 0) throw NO_SUCH_UPLOAD;
    return offers;
  }

  private async admit(offer: Offer, bill?: Bill): Promise<{ order: Order; admitted: Admitted }> {
    const { call, errand } = this;
    const order: Order = {
      endpoint: errand.collection,
      kinds: ["objects"],
      request: requestOf(errand, call.client, offer.model.id, bill),
      lane: "interactive",
      labels: labelsOf(call, null),
      providers: [offer.provider.id],
      body: Buffer.alloc(0),
    };
    return { order, admitted: await new Admitter(this.host, call, call.caller!, order).admit() };
  }

  private async relayTo(offer: Offer): Promise<ObjectRelay> {
    const { upstreams } = this.host;
    const upstream = upstreams.cached(offer.provider) ?? (await upstreams.open(offer.provider));
    this.call.throwIfLeft();
    return new ObjectRelay(this.call, this.errand, this.trips, offer, upstream);
  }

  /** Takes a request from the buckets, and a concurrency slot while `work` lasts. Nothing is booked. */
  private async unbilled<T>(offers: Offer[], work: (relay: ObjectRelay) => Promise<T>): Promise<T> {
    const { admitted } = await this.admit(offerFor(offers, undefined));
    try {
      return await work(await this.relayTo(admitted.quote.offer));
    } finally {
      await settle(this.host, this.call, { admitted, release: NO_CORRECTIONS });
    }
  }

  private async serveBilled(offers: Offer[], bill: Bill): Promise<void> {
    const { order, admitted } = await this.admit(offerFor(offers, bill), bill);
    try {
      const relay = await this.relayTo(admitted.quote.offer);
      const { outcome, failure } = await relay.carry(bill);
      const { release, settled } = settlementOf(this.call, order, admitted, outcome, failure);
      await settle(this.host, this.call, { admitted, release, settled });
      await relay.conclude(outcome, failure, settled.charge);
    } catch (error) {
      // Does nothing to a hold that has been settled.
      void this.host.admission.settle(admitted.hold, cancellationOf(admitted));
      throw error;
    }
  }

  private async current(offers: Offer[]): Promise<JsonObject> {
    const current = await this.unbilled(offers, (relay) => relay.describe(this.errand.path));
    if (!current) throw objectNotFound(this.errand.objects[0]!);
    return current;
  }

  private async list(listing: Listing, offers: Offer[]): Promise<void> {
    const { call, errand } = this;
    const request = listing.read(errand.query);
    const owner = { tenantId: call.caller!.tenant.id, providers: providersOf(offers) };
    const page = await this.unbilled(offers, () =>
      listOwn(owner, listing, request, this.keptHere, async ({ provider, id }) => {
        const relay = await this.relayTo(offers.find((offer) => offer.provider.id === provider)!);
        return relay.describe(`${errand.path}/${encodeURIComponent(id.slice(id.lastIndexOf("/") + 1))}`);
      }),
    );
    sendJson(call, [...headersFor(call), "cache-control", "no-store"], 200, JSON.stringify(page));
  }
}

/** Serves an allow-listed request about stored objects, and refuses any other. */
export async function serveObjectRoute(host: Host, call: Call, handover: Handover = {}): Promise<void> {
  const { method, path } = call.client;
  const match = matchObjectRoute(call.protocol.name, call.client);
  if (!match) throw new Refusal("unknown_path", `This gateway does not serve ${method} ${path}.`);
  try {
    await new Visit(
      host,
      call,
      await readErrand(call, host.callers, match, handover.file),
      handover.keptHere,
    ).serve();
  } catch (error) {
    if (!(error instanceof ProviderFailed)) throw error;
    sendFailure(call, headersFor(call), error.failure);
  }
}
