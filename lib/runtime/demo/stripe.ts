import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Kind, Stored } from "@/lib/simulator/stripe/objects";
import { StripeStandIn } from "@/lib/simulator/stripe/server";
import type { Lifetime } from "../lifetime";

/** Stands in the file for the stand-in's address, which differs at each start. */
const ORIGIN = "{origin}";

export const stripe = new StripeStandIn();

/** Points Sluice at the stand-in, whose cards and invoices are kept from one start to the next. */
export async function startStripe(lifetime: Lifetime, folder: string): Promise<void> {
  const file = join(folder, "stripe.json");
  const { objects } = stripe.account;
  process.env.SLUICE_STRIPE_URL = (await stripe.listen()).url;
  const kept = existsSync(file) ? readFileSync(file, "utf8").replaceAll(ORIGIN, stripe.url) : "[]";
  for (const object of JSON.parse(kept) as Stored<Kind>[]) objects.set(object.id, object);
  lifetime.atEnd(() =>
    writeFileSync(file, JSON.stringify([...objects.values()]).replaceAll(stripe.url, ORIGIN)),
  );
}
