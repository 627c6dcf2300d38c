import { putAutomatic } from "@/lib/billing/top-ups/automatic";
import { putBillingDetails } from "@/lib/billing/top-ups/billing-details";
import { chargeCard } from "@/lib/billing/top-ups/cards";
import { openCheckout, orderTopUp } from "@/lib/billing/top-ups/checkout";
import { packOnSale, putPack } from "@/lib/billing/top-ups/packs";
import { reconcile } from "@/lib/billing/top-ups/reconcile";
import { requestTopUp } from "@/lib/billing/top-ups/requests";
import { orderOf, requireTopUp, type Orderer } from "@/lib/billing/top-ups/rows";
import { putStripeSettings, readStripeSettings } from "@/lib/billing/top-ups/stripe";
import { routes } from "@/lib/contracts/routes";
import { db } from "@/lib/stores/postgres";
import { emailOf, type Stage } from "../stage";
import type { Story, StoryEvent } from "../story";
import { stripe } from "../stripe";
import { FLAGSHIP, NOISY } from "../tenants";

const PACKS = {
  small: { credit: "20", price: "20" },
  medium: { credit: "105", price: "100" },
  large: { credit: "550", price: "500", expiryDays: 365 },
  euro: { credit: "54", price: "50", currency: "EUR", paid: "54" },
};
const DETAILS = {
  legalName: "Acme Anvils, Inc.",
  email: emailOf("billing"),
  taxId: "00-0000000",
  line1: "1 Example Street",
  city: "Exampleton",
  country: "US",
};

const orderer = (tenantId: string): Orderer => ({ tenantId, orderedBy: `user:${emailOf("owner")}` });

async function openShop(stage: Stage): Promise<void> {
  const keys = { secretKey: stripe.secretKey, webhookSecret: stripe.webhookSecret, creditTestPayments: true };
  await stage.change("admin", routes.putStripeSettings, (tx) => putStripeSettings(tx, keys));
  for (const [id, pack] of Object.entries(PACKS))
    await stage.change("admin", routes.putPack, (tx) => putPack(tx, id, pack));
  await stage.change("owner", routes.putBillingDetails, (tx) => putBillingDetails(tx, FLAGSHIP, DETAILS));
}

/** `act` is what the buyer, and perhaps their bank, then do at Stripe. */
function purchase(
  stage: Stage,
  daysAgo: number,
  tenant: string,
  pack: keyof typeof PACKS,
  act: (sessionId: string) => unknown = (sessionId) => stripe.account.pay(sessionId),
): StoryEvent {
  async function happen(): Promise<void> {
    const input = { pack, saveCard: tenant === FLAGSHIP };
    const { id } = await stage.change("owner", routes.orderTopUp, (tx) =>
      orderTopUp(tx, orderer(tenant), input),
    );
    await openCheckout(await requireTopUp(db(), id));
    act((await requireTopUp(db(), id)).sessionId!);
    await reconcile(id, stage.timeOf(daysAgo));
  }
  return { daysAgo, happen };
}

async function automate(stage: Stage, daysAgo: number): Promise<void> {
  const input = { pack: "medium", threshold: "25", monthlyCap: "420" };
  await stage.change("owner", routes.putAutomaticTopUp, (tx) => putAutomatic(tx, FLAGSHIP, input));
  const data = orderOf(
    await packOnSale(db(), input.pack),
    { tenantId: FLAGSHIP, orderedBy: "system" },
    "automatic",
  );
  await chargeCard(await db().topUp.create({ data }));
  await reconcile(data.id, stage.timeOf(daysAgo));
}

/** Packs are bought, refunded in part, charged back and left unpaid, and a request waits for finance. */
export const topUps: Story = {
  events(stage) {
    const { account } = stripe;
    const request = { amount: "1500", note: "Paid by bank transfer, order 1042" };
    return [
      { daysAgo: 80, happen: () => openShop(stage) },
      purchase(stage, 71.3, FLAGSHIP, "medium"),
      purchase(stage, 58.6, "atlantis-ferries", "euro"),
      purchase(stage, 44.2, FLAGSHIP, "small", (id) => account.refund(account.pay(id).payment_intent!, 500)),
      purchase(stage, 33.7, NOISY, "euro", (id) => account.settle(account.pay(id, "debit").id, false)),
      purchase(stage, 32.4, NOISY, "euro"),
      { daysAgo: 21.5, happen: () => automate(stage, 21.5) },
      purchase(stage, 16.1, "dragon-daycare", "small", (id) => account.expire(id)),
      purchase(stage, 8.6, "snake-oil-wholesale", "medium", (id) =>
        account.dispute(account.pay(id).payment_intent!, 10_000),
      ),
      purchase(stage, 3.2, "kraken-imports", "large"),
      {
        daysAgo: 0.4,
        happen: () =>
          stage.change("owner", routes.requestTopUp, (tx) =>
            requestTopUp(tx, orderer("atlantis-ferries"), request),
          ),
      },
    ];
  },
  async live() {
    stripe.webhookUrl = (await readStripeSettings(db())).webhookUrl;
  },
};
