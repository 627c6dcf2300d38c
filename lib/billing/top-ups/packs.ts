import type { Change } from "@/lib/audit/change";
import type { Deleted } from "@/lib/contracts/fields";
import { requiredAtCreation } from "@/lib/contracts/patch";
import type { Pack, PackInput } from "@/lib/contracts/payments";
import { decimalsOf, fromUnits, toUnits } from "@/lib/core/currencies";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import type { Pack as PackRow } from "@/lib/stores/generated/client";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { readStripeSettings } from "./stripe";

const MOST_PACKS = 24;

function viewOf({ id, credit, price, currency, paid, expiryDays }: PackRow): Pack {
  return {
    id,
    credit: formatDecimal(credit),
    price: fromUnits(price, currency),
    currency,
    paid: formatDecimal(paid),
    expiryDays,
  };
}

export async function listPacks(tx: Transaction): Promise<Pack[]> {
  return (await tx.pack.findMany({ orderBy: [{ credit: "asc" }, { id: "asc" }] })).map(viewOf);
}

export async function packOnSale(tx: Transaction, id: string): Promise<PackRow> {
  if (!(await readStripeSettings(tx)).selling)
    throw new SluiceError("conflict", "Packs are not on sale. Request a top-up instead.");
  const pack = await tx.pack.findUnique({ where: { id } });
  if (!pack) throw invalidField("pack", "must be one that is on sale");
  return pack;
}

export async function putPack(tx: Transaction, id: string, input: PackInput): Promise<Change<Pack>> {
  await lockAlone(tx, "packs");
  const packs = await listPacks(tx);
  const before = packs.find((each) => each.id === id) ?? null;
  if (!before && packs.length >= MOST_PACKS)
    throw new SluiceError("conflict", `There may be ${MOST_PACKS} packs at most.`);
  const credit = requiredAtCreation("credit", input.credit ?? before?.credit);
  const price = requiredAtCreation("price", input.price ?? before?.price);
  const currency = input.currency ?? before?.currency ?? "USD";
  const decimals = decimalsOf(currency);
  if ((price.split(".")[1]?.length ?? 0) > decimals)
    throw invalidField(
      "price",
      `must have ${decimals ? `at most ${decimals}` : "no"} decimals in ${currency}`,
    );
  const kept = before?.price === price && before.currency === currency ? before.paid : undefined;
  const paid = input.paid ?? (currency === "USD" ? price : kept);
  if (!paid) throw invalidField("paid", `must say what this price in ${currency} is worth in dollars`);
  if (currency === "USD" && paid !== price)
    throw invalidField("paid", "must equal a price that is in dollars");
  const data = {
    credit: parseDecimal(credit),
    price: toUnits(price, currency),
    currency,
    paid: parseDecimal(paid),
    expiryDays: input.expiryDays,
  };
  const after = viewOf(await tx.pack.upsert({ where: { id }, create: { id, ...data }, update: data }));
  return { result: after, subject: `packs/${id}`, before, after, documents: [] };
}

export async function deletePack(tx: Transaction, id: string): Promise<Change<Deleted>> {
  await lockAlone(tx, "packs");
  if (!(await tx.pack.count({ where: { id } })))
    throw new SluiceError("not_found", `There is no pack ${id}.`);
  const before = viewOf(await tx.pack.delete({ where: { id } }));
  return { result: { id, deleted: true }, subject: `packs/${id}`, before, after: null, documents: [] };
}
