// The rules of credit, written a second time in the plainest way: no entries, no stores, one call at a time.

const monthStart = (ms, ahead = 0) =>
  Date.UTC(new Date(ms).getUTCFullYear(), new Date(ms).getUTCMonth() + ahead);
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n);
const min = (a, b) => (a < b ? a : b);

export class CreditModel {
  lots = [];
  debt = 0n;
  expired = 0n;
  plan = { monthly: 0n, rollover: 0, postpaid: false };
  /** The month that has been granted, what the plans so far entitle to in it, and what was given. */
  month = 0;
  entitled = 0n;
  given = 0n;

  get balance() {
    return sum(this.lots.map(({ left }) => left)) - this.debt;
  }

  /** What admission may let calls use at `ms`, before any credit limit. */
  usable(ms) {
    return sum(this.lots.filter(({ until }) => ms < until).map(({ left }) => left)) - this.debt;
  }

  add(amount, from, until = Infinity, monthly = false) {
    const repaid = monthly && this.plan.postpaid ? 0n : min(amount, this.debt);
    this.debt -= repaid;
    const lot = { left: amount - repaid, from, until, monthly };
    this.lots.push(lot);
    return lot;
  }

  take(amount, lots) {
    for (const lot of lots) {
      const taken = min(amount, lot.left);
      lot.left -= taken;
      amount -= taken;
    }
    return amount;
  }

  soonest(usable) {
    return this.lots
      .filter(usable)
      .sort((a, b) => (a.until === b.until ? a.from - b.from : a.until - b.until));
  }

  charge(amount, admitted) {
    const valid = this.soonest(({ from, until }) => from <= admitted && admitted < until);
    this.debt += this.take(amount, [...valid, ...this.soonest(({ until }) => until === Infinity)]);
  }

  reverse(lot, amount, ms) {
    this.debt += this.take(amount, [lot, ...this.soonest(({ until }) => ms < until)]);
  }

  /** `days` is how long the credit lasts, if it expires. */
  buy(credit, price, days, ms) {
    const purchase = { credit, price, days, lots: [], owed: 0n, spared: 0n };
    this.addTo(purchase, credit, ms);
    return purchase;
  }

  addTo({ lots, days }, amount, ms) {
    lots.push(this.add(amount, ms, days ? ms + days * 86_400_000 : Infinity));
  }

  /** `returned` is all of the price that is back with the buyer by now. */
  giveBack(purchase, returned, ms) {
    const { credit, price, lots, spared } = purchase;
    const owed = (2n * credit * min(returned, price) + price) / (2n * price);
    const more = owed - purchase.owed;
    const lapsed = sum(lots.map(({ lapsed = 0n }) => lapsed));
    purchase.owed = owed;
    purchase.spared = more > 0n ? min(spared + more, lapsed) : spared - min(spared, -more);
    const taken = more - (purchase.spared - spared);
    if (taken > 0n) this.reverse(lots.find(({ left }) => left > 0n) ?? lots[0], taken, ms);
    if (taken < 0n) this.addTo(purchase, -taken, ms);
  }

  grantMonthly(amount, from) {
    if (amount > 0n) this.add(amount, from, monthStart(from, 1 + this.plan.rollover), true);
    this.given += amount;
  }

  renew(ms) {
    this.month ||= monthStart(ms);
    while (this.month < monthStart(ms)) {
      this.month = monthStart(this.month, 1);
      [this.entitled, this.given] = [this.plan.monthly, 0n];
      this.grantMonthly(this.plan.monthly, this.month);
    }
  }

  changePlan(plan, ms) {
    const [rest, whole] = [ms, this.month].map((from) => BigInt(monthStart(ms, 1) - from));
    const share = (amount) => (2n * amount * rest + whole) / (2n * whole);
    const before = this.plan.monthly;
    this.plan = plan;
    if (plan.monthly === before) return;
    this.entitled += share(plan.monthly) - share(before);
    if (this.entitled > this.given) return this.grantMonthly(this.entitled - this.given, ms);
    const newestFirst = this.lots.filter(({ monthly, from }) => monthly && from >= this.month).reverse();
    this.given = this.entitled + this.take(this.given - this.entitled, newestFirst);
  }

  expire(ms) {
    for (const lot of this.lots.filter(({ until }) => until <= ms)) {
      this.expired += lot.left;
      lot.lapsed = (lot.lapsed ?? 0n) + lot.left;
      lot.left = 0n;
    }
  }
}
