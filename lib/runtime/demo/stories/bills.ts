import { stringify } from "csv-stringify/sync";
import { putBillTolerance, uploadBill } from "@/lib/billing/bills/bills";
import { routes } from "@/lib/contracts/routes";
import { BILL_CLASSES, dayOf } from "@/lib/core/bills";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import { db } from "@/lib/stores/postgres";
import { readProviderCosts, type ProviderCost } from "@/lib/usage/provider-costs";
import { MODELS, PROVIDERS } from "../catalog";
import { HISTORY_DAYS, type Stage } from "../stage";
import type { Story } from "../story";

/** A script that calls OpenAI with the company's own key, on the last two days. */
const BYPASS = { provider: "openai-main", model: "gpt-6-sol", input: 31_400_000, output: 2_150_000 } as const;
/** Anthropic bills this model's output at half as much again, on the last day. */
const DEARER = { provider: "anthropic", model: "claude-sonnet-5-5" };

const LATEST = 0.0001;

type Row = [date: string, model: string, tokenType: string, tokens: number, amount: string];

/** The history never reached a provider, so its bills begin as copies of the books. */
function billedFor(cost: ProviderCost, lastDay: string): Row[] {
  const { day, provider, providerModel, class: name, quantity } = cost;
  if (!name) return [];
  const isDearer =
    provider === DEARER.provider && providerModel === DEARER.model && name === "output" && day === lastDay;
  const amount = isDearer ? (cost.cost * 3n) / 2n : cost.cost;
  return [[day, providerModel, BILL_CLASSES[name], quantity, formatDecimal(amount)]];
}

function bypassOn(day: string): Row[] {
  return (["input", "output"] as const).map((name) => {
    const amount = (parseDecimal(MODELS[BYPASS.model].prices[name]) * BigInt(BYPASS[name])) / 1_000_000n;
    return [day, BYPASS.model, name, BYPASS[name], formatDecimal(amount)];
  });
}

async function uploadBills(stage: Stage): Promise<void> {
  const daysBack = (days: number): string => dayOf(stage.timeOf(LATEST) - days * DAY_MS);
  const [from, to] = [dayOf(stage.timeOf(HISTORY_DAYS)), daysBack(1)];
  await stage.change("finance", routes.putBillTolerance, (tx) => putBillTolerance(tx, { amount: "0.1" }));
  for (const provider of Object.keys(PROVIDERS)) {
    const rows = (await readProviderCosts(db(), { provider, from, to })).flatMap((cost) =>
      billedFor(cost, to),
    );
    if (provider === BYPASS.provider) rows.push(...[daysBack(2), to].flatMap(bypassOn));
    if (rows.length === 0) continue;
    const file = Buffer.from(stringify([["date", "model", "token_type", "tokens", "amount"], ...rows]));
    await stage.change("finance", routes.uploadBill, (tx) => uploadBill(tx, provider, file, {}));
  }
}

export const bills: Story = {
  events: (stage) => [{ daysAgo: LATEST, happen: () => uploadBills(stage) }],
};
