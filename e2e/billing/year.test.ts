import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { newTenant } from "@/e2e/admission/in-process";
import { useStoresInProcess } from "@/e2e/support/stores";
import { expireGrants } from "@/lib/billing/expiries";
import { createGrant } from "@/lib/billing/grants";
import { rearrangeAccounts } from "@/lib/billing/rearrange";
import { renewDue } from "@/lib/billing/renewals";
import { orderTopUp } from "@/lib/billing/top-ups/checkout";
import { receiveEvent } from "@/lib/billing/top-ups/events";
import { putPack } from "@/lib/billing/top-ups/packs";
import { putStripeSettings } from "@/lib/billing/top-ups/stripe";
import { bookCalls } from "@/lib/booking/book";
import { putPlan } from "@/lib/catalog/plans";
import { newCallId } from "@/lib/core/ids";
import { formatDecimal, ONE, parseDecimal } from "@/lib/core/money";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { readAccounts } from "@/lib/ledger/accounts";
import { StripeStandIn } from "@/lib/simulator/stripe/server";
import { closePostgres, db } from "@/lib/stores/postgres";
import { closeRedis } from "@/lib/stores/redis";
import { putTenant } from "@/lib/tenants/tenants";
import { CreditModel } from "./year-model";

const SEED = 20270102;
const START = Date.UTC(2024, 0, 9);
const STEPS = 300;
const PLANS = {
  none: { monthly: 0n, rollover: 0, postpaid: false },
  small: { monthly: 20n * ONE, rollover: 0, postpaid: false },
  large: { monthly: 99_999_999_999n, rollover: 2, postpaid: false },
  invoiced: { monthly: 7n * ONE, rollover: 0, postpaid: true },
};
/** Each with its price in Stripe's units. None of them divides its credit evenly. */
const PACKS = {
  lasting: [1999n, { credit: "21", price: "19.99" }],
  brief: [1300n, { credit: "8.5", price: "1300", currency: "JPY", paid: "8.4", expiryDays: 2 }],
  dinar: [3070n, { credit: "40", price: "3.07", currency: "KWD", paid: "10", expiryDays: 15 }],
};

const amount = (dollars) => fc.bigInt(1n, BigInt(dollars) * ONE);
const of = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(kind), ...fields }),
});
const call = fc.record({ charge: amount(3), agoMs: fc.nat(6 * HOUR_MS) });
/** Ranks by which the events of a step are shuffled. */
const order = fc.array(fc.nat(99), { minLength: 8, maxLength: 8 });
const returning = { back: fc.nat(9), percent: fc.integer({ min: 5, max: 100 }), order };
const step = fc.record({
  afterMs: fc.integer({ min: 1, max: Math.round((2.6 * 365 * DAY_MS) / STEPS) }),
  action: fc.oneof(
    of(10, "calls", { calls: fc.array(call, { minLength: 1, maxLength: 6 }), twice: fc.boolean() }),
    of(2, "grant", { amount: amount(25), days: fc.option(fc.integer({ min: 1, max: 50 })) }),
    of(2, "plan", { plan: fc.constantFrom(...Object.keys(PLANS)) }),
    of(3, "workers"),
    of(1, "topUp", {
      pack: fc.constantFrom(...Object.keys(PACKS)),
      by: fc.constantFrom("card", "debit"),
      order,
    }),
    of(1, "refund", returning),
    of(1, "dispute", returning),
  ),
});

const stripe = new StripeStandIn("live");
let stores;
beforeAll(async () => {
  stores = await useStoresInProcess({ SLUICE_STRIPE_URL: (await stripe.listen()).url });
  await db().$transaction(async (tx) => {
    await putStripeSettings(tx, stripe);
    for (const [id, [, pack]] of Object.entries(PACKS)) await putPack(tx, id, pack);
  });
  for (const [id, { monthly, rollover, postpaid }] of Object.entries(PLANS)) {
    const terms = {
      monthlyGrant: formatDecimal(monthly),
      rolloverMonths: rollover,
      creditLimit: postpaid ? "50" : null,
    };
    await db().$transaction((tx) => putPlan(tx, id, terms));
  }
});
afterAll(async () => {
  await Promise.all([closePostgres(), closeRedis(), stripe.close()]);
  await stores.stop();
});

/** The real ledger and the model, taking the same steps. */
class Year {
  model = new CreditModel();
  now = START;
  /** Expiries wait for earlier calls, so no call is admitted before the last that was posted. */
  expiredUpTo = START;
  payments = [];

  constructor(readonly tenant) {}

  async calls({ calls, twice }) {
    const settled = calls.map(({ charge, agoMs }) => {
      const admittedMs = Math.max(this.expiredUpTo, this.now - agoMs);
      return this.tenant.call(charge, { id: newCallId(admittedMs - 5), admittedMs });
    });
    this.model.renew(Math.max(...settled.map(({ admittedMs }) => admittedMs)));
    for (const { charge, admittedMs } of settled) this.model.charge(BigInt(charge), admittedMs);
    await Promise.all([bookCalls(settled), twice && bookCalls(structuredClone(settled))]);
  }

  async grant({ amount, days }) {
    const until = days ? this.now + days * DAY_MS : Infinity;
    const input = { amount: formatDecimal(amount), expiresAt: days && new Date(until).toISOString() };
    await db().$transaction((tx) => createGrant(tx, this.tenant.id, input, undefined, new Date(this.now)));
    this.model.add(amount, this.now, until);
  }

  async plan({ plan }) {
    await renewDue(this.now);
    await db().$transaction((tx) => putTenant(tx, this.tenant.id, { plan }));
    await db().rearrangement.updateMany({ data: { queuedAt: new Date(this.now) } });
    await Promise.all([rearrangeAccounts(), rearrangeAccounts()]);
    this.model.renew(this.now);
    this.model.changePlan(PLANS[plan], this.now);
  }

  async workers() {
    await Promise.all([renewDue(this.now), renewDue(this.now)]);
    await Promise.all([expireGrants(this.now, new Map()), expireGrants(this.now, new Map())]);
    this.model.renew(this.now);
    this.model.expire((this.expiredUpTo = this.now));
  }

  /** Each new event comes twice, racing and out of order, with two from earlier steps among them. */
  async atStripe(order, act) {
    const known = stripe.account.all("event").length;
    act(stripe.account);
    const events = stripe.account.all("event");
    const sent = [...events.slice(Math.max(0, known - 2)), ...events.slice(known)]
      .map((event, index) => ({ body: JSON.stringify(event), rank: order[index] }))
      .sort((a, b) => a.rank - b.rank);
    vi.setSystemTime(this.now);
    await Promise.all(sent.map(({ body }) => receiveEvent(Buffer.from(body), stripe.sign(body))));
    vi.useRealTimers();
  }

  async topUp({ pack, by, order }) {
    const orderer = { tenantId: this.tenant.id, orderedBy: "test" };
    await (await db().$transaction((tx) => orderTopUp(tx, orderer, { pack, saveCard: false }))).afterCommit();
    const session = stripe.account.all("checkout.session").at(-1);
    await this.atStripe(order, (account) => {
      account.pay(session.id, by);
      if (by === "debit") account.settle(session.id, true);
    });
    const [price, { credit, expiryDays }] = PACKS[pack];
    const purchase = this.model.buy(parseDecimal(credit), price, expiryDays, this.now);
    this.payments.unshift({
      id: session.payment_intent,
      price: Number(price),
      purchase,
      refunded: 0,
      disputed: 0,
    });
  }

  async giveBack({ back, order }, act) {
    const payment = this.payments[back % this.payments.length];
    if (!payment) return;
    await this.atStripe(order, (account) => act(account, payment));
    this.model.giveBack(payment.purchase, BigInt(payment.refunded + payment.disputed), this.now);
  }

  refund(step) {
    return this.giveBack(step, (account, payment) => {
      const part = Math.ceil(((payment.price - payment.refunded) * step.percent) / 100);
      payment.refunded += account.refund(payment.id, part).amount;
    });
  }

  /** Opens a payment's dispute, or decides it. */
  dispute(step) {
    return this.giveBack(step, (account, payment) => {
      const won = payment.dispute && step.percent > 30;
      if (payment.dispute) account.closeDispute(payment.dispute, won ? "won" : "lost");
      else payment.dispute = account.dispute(payment.id, payment.price).id;
      payment.disputed = won ? 0 : payment.price;
    });
  }

  async compare() {
    const [account] = await readAccounts(db(), [this.tenant.id]);
    const { model, now } = this;
    const open = model.soonest(({ left }) => left > 0n);
    expect([account.balance, account.debt]).toEqual([model.balance, model.debt]);
    expect(account.remainders.map(({ left, untilMs }) => [left, untilMs])).toEqual(
      open.map(({ left, until }) => [left, until]),
    );
    const lapsed = account.published.changes.filter(([atMs, change]) => atMs <= now && change < 0n);
    expect(lapsed.reduce((sum, [, change]) => sum + change, account.balance)).toBe(model.usable(now));
  }
}

test.each([0, 1])("a year of credit follows a simple model to the nano-dollar (%i)", async (run) => {
  const year = new Year(await newTenant());
  const steps = fc.sample(fc.noBias(step), { seed: SEED + run, numRuns: STEPS });
  // Two months with nothing running at all.
  steps[STEPS / 2].afterMs = 65 * DAY_MS;
  for (const { afterMs, action } of steps) {
    year.now += afterMs;
    await year[action.do](action);
    await year.compare();
  }
  await year.workers();

  expect(year.now - START).toBeGreaterThan(365 * DAY_MS);
  const purchases = year.payments.map(({ purchase }) => purchase);
  // Some were restored, and some had expired before they were refunded.
  expect([purchases.some(({ lots }) => lots.length > 1), purchases.some(({ spared }) => spared)]).toEqual([
    true,
    true,
  ]);
  const totals = await db().entry.groupBy({
    by: ["kind"],
    where: { tenantId: year.tenant.id },
    _sum: { amount: true },
  });
  expect(totals.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["grant", "charge", "expiry", "reversal"]),
  );
  expect(totals.find(({ kind }) => kind === "expiry")._sum.amount).toBe(year.model.expired);
});
