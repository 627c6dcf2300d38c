import { readLiveCapacity } from "@/lib/admission/capacity";
import type { Blocker } from "@/lib/contracts/support";
import type { LiveCapacity } from "@/lib/core/capacity";
import { groupBy } from "@/lib/core/lists";
import { Refusal, type RefusalCode } from "@/lib/core/refusals";
import type { Offer } from "@/lib/gateway/offer";
import { fromNow, named, withCode, type LiveEvidence } from "./evidence";

type Words = Pick<Blocker, "cause" | "title" | "remedy">;

const FULL = 0.98;
const UNCALLABLE = {
  model_not_in_plan: {
    cause: "plan",
    title: "It asks for models that are not in its plan",
    remedy: "An admin can add them to the plan, or move the tenant to another.",
  },
  no_allowed_route: {
    cause: "model",
    title: "No route that it may use serves some models",
    remedy: "An admin can add a route, or widen the tenant's vendors and regions.",
  },
  model_not_priced: { cause: "model", title: "Some models have no price", remedy: "An admin can set one." },
  model_not_found: {
    cause: "model",
    title: "It asks for models that do not exist",
    remedy: "It can correct the name, or an admin can add the model.",
  },
} satisfies Partial<Record<RefusalCode, Words>>;
const CODES = Object.keys(UNCALLABLE) as (keyof typeof UNCALLABLE)[];

const TROUBLES = {
  failing: [
    "keeps failing, and is cooling down",
    "Wait for it to recover, or have an admin add another route.",
  ],
  credential_refused: ["refuses its credential", "Whoever owns the account must replace its API key."],
  exhausted: [
    "says that its account is out of quota",
    "Whoever owns the account must add funds at the vendor.",
  ],
  full: ["is full", "Calls wait for their share. An admin can add capacity, or raise the tenant's weight."],
} as const;

interface Trouble {
  provider: string;
  kind: keyof typeof TROUBLES;
  until: string | null;
}

function troubleOf({ provider, providerModel }: Offer, tenantId: string, live: LiveCapacity): Trouble | null {
  const ailing = live.reports
    .flatMap((report) => report.ailing)
    .find((each) => each.provider === provider.id);
  if (ailing) {
    const until = ailing.ailment === "failing" && ailing.probeInMs > 0 ? fromNow(ailing.probeInMs) : null;
    return { provider: provider.id, kind: ailing.ailment, until };
  }
  const group = provider.groups.find(({ models }) => models.includes(providerModel))?.name ?? providerModel;
  const part = provider.reserved.some(({ tenant }) => tenant === tenantId) ? [null, tenantId] : [null];
  const buckets = live.buckets.filter(
    (each) => each.provider === provider.id && (each.group ?? group) === group,
  );
  const full = part.every((owner) =>
    buckets.some(({ reservedFor, used, limit }) => reservedFor === owner && used >= limit * FULL),
  );
  const waits = live.reports.some(({ waiting }) =>
    waiting.some((line) => line.provider === provider.id && line.tenant === tenantId),
  );
  return full || waits ? { provider: provider.id, kind: "full", until: null } : null;
}

/** A provider blocks only the models that have no sound route left. */
function providerBlockers(tenantId: string, callable: Offer[][], live: LiveCapacity): Blocker[] {
  const stuck = callable.flatMap((offers) => {
    const troubles = offers.flatMap((offer) => troubleOf(offer, tenantId, live) ?? []);
    return troubles.length < offers.length
      ? []
      : troubles.map((each) => ({ ...each, model: offers[0]!.model.id }));
  });
  return [...groupBy(stuck, ({ provider }) => provider).values()].map((troubles) => {
    const { provider, kind, until } = troubles[0]!;
    return {
      cause: "provider",
      stops: "some",
      title: `The provider ${provider} ${TROUBLES[kind][0]}`,
      detail: `No other route can take its calls to ${named([...new Set(troubles.map(({ model }) => model))])}.`,
      remedy: TROUBLES[kind][1],
      until,
    };
  });
}

/** Each model is judged by the gateway's own rule, so a refusal whose cause is mended no longer counts. */
export async function modelBlockers({ tenantId, caller, store, recent }: LiveEvidence): Promise<Blocker[]> {
  const asked = withCode(recent, ...CODES).flatMap(({ model }) => model ?? []);
  const offered = caller.plan.models ?? [...caller.catalog.models.keys()];
  const outcomes = [...new Set([...asked, ...offered])].map((model) => ({
    model,
    offers: caller.offersOf(model, Date.now()),
  }));
  const callable = outcomes.flatMap(({ offers }) => (offers instanceof Refusal ? [] : [offers]));
  const stops = callable.length > 0 ? "some" : "all";
  const blockers = CODES.flatMap((code): Blocker[] => {
    const models = outcomes
      .filter(({ offers }) => offers instanceof Refusal && offers.code === code)
      .map(({ model }) => model)
      .filter((model) => stops === "all" || asked.includes(model));
    const detail = `Calls to ${named(models)} are refused.`;
    return models.length > 0 ? [{ ...UNCALLABLE[code], stops, detail, until: null }] : [];
  });
  if (outcomes.length === 0) {
    const words = { title: "Its plan has no models", remedy: "An admin can add a model." };
    blockers.push({
      ...words,
      cause: "plan",
      stops,
      detail: "There is nothing that it can call.",
      until: null,
    });
  }
  return [...blockers, ...providerBlockers(tenantId, callable, await readLiveCapacity(store))];
}
