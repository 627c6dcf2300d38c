import { request, startStack } from "@/e2e/support/stack";
import { until } from "@/e2e/support/until";
import { newId } from "@/lib/core/ids";
import { StripeStandIn } from "@/lib/simulator/stripe/server";

export type Shop = Awaited<ReturnType<typeof openShop>>;

/** A stack beside a stand-in that it is not yet connected to. Webhooks come only when a test sends them. */
export async function openShop() {
  const stripe = await new StripeStandIn().listen();
  const stack = await startStack({ roles: ["dashboard"], env: { SLUICE_STRIPE_URL: stripe.url } });
  const worker = await stack.addProcess({ roles: ["worker"] });
  const { id: plan } = await stack.ok("PUT", "/plans/prepaid", {});
  const webhook = `${stack.url}/api/v1/stripe/webhook`;
  const { account } = stripe;
  const deliver = (event) => stripe.deliver(event, webhook);

  async function newTenant() {
    const id = newId("t");
    const path = `/tenants/${id}`;
    await stack.ok("PUT", path, { plan });
    const topUps = async () => (await stack.ok("GET", `${path}/top-ups`)).items;
    const options = () => stack.ok("GET", `${path}/top-ups/options`);
    /** Its session at Stripe. The worker leaves it alone, so that only webhooks credit it. */
    async function order(pack = "twenty", saveCard = false) {
      const topUp = await stack.ok("POST", `${path}/top-ups`, { pack, saveCard });
      await stack.pg.query("UPDATE top_ups SET check_at = now() + interval '1 day' WHERE id = $1", [
        topUp.id,
      ]);
      const { url } = await stack.ok("GET", `${path}/top-ups/${topUp.id}/checkout`);
      return account.get("checkout.session", url.split("/").at(-1));
    }
    return {
      id,
      path,
      topUps,
      options,
      order,
      balance: async () => (await stack.ok("GET", `${path}/balance`)).balance,
      latest: async () => (await topUps())[0],
      alerts: async () =>
        (
          await stack.pg.query("SELECT title FROM alerts WHERE tenant_id = $1 AND kind ~ 'top_up'", [id])
        ).rows.map(({ title }) => title),
      async buy(pack?: string, saveCard?: boolean) {
        const session = await order(pack, saveCard);
        return told(() => account.pay(session.id));
      },
      /** Polls while the pauses between the worker's checks are cut short. */
      hurried: (condition) =>
        until(async () => {
          await stack.pg.query(
            "UPDATE top_ups SET check_at = now() WHERE tenant_id = $1 AND check_at > now()",
            [id],
          );
          return condition();
        }),
    };
  }

  /** Acts at Stripe, and delivers the last event of it. */
  async function told<T>(act: () => T) {
    const result = act();
    const status = await deliver(account.all("event").at(-1));
    if (status !== 200) throw new Error(`The webhook answered ${status}`);
    return result;
  }

  return {
    stripe,
    account,
    stack,
    worker,
    deliver,
    told,
    newTenant,
    post: (body: string, signature?: string) =>
      request(webhook, "POST", body, { "stripe-signature": signature }),
    stop: () => Promise.all([stack.stop(), stripe.close()]),
  };
}
