import type { Change } from "@/lib/audit/change";
import { getProvider, listProviders } from "@/lib/catalog/providers";
import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import {
  MAX_BILL_DAYS,
  type BillDetail,
  type BillReading,
  type BillTolerance,
  type BillUpload,
  type ProviderBills,
  type Reconciliation,
} from "@/lib/contracts/bills";
import type { Deleted } from "@/lib/contracts/fields";
import type { Patch } from "@/lib/contracts/patch";
import { dayOf } from "@/lib/core/bills";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal, sumOf } from "@/lib/core/money";
import { DAY_MS } from "@/lib/core/time";
import type { Transaction } from "@/lib/stores/postgres";
import { judgeBills, lockBills } from "./alerts";
import { compareDay, compareDays, storeBills, type Days } from "./days";
import { readBillFile } from "./file";
import { reportsOf } from "./reports";
import { sourceOf } from "./sources";
import { checkSpan } from "./span";

const USUAL_DAYS = 30;

function totalsOf(days: BillDetail[]): Omit<ProviderBills, "id" | "pullable" | "source"> {
  const billed = days.filter((day) => day.billed !== null);
  const total = (side: "billed" | "booked" | "difference"): string =>
    formatDecimal(sumOf(billed, (day) => parseDecimal(day[side]!)));
  return {
    billed: total("billed"),
    booked: total("booked"),
    difference: total("difference"),
    billedDays: billed.length,
    differingDays: days.filter(({ status }) => status === "differs").length,
  };
}

export async function listBills(tx: Transaction, query: Partial<Days>): Promise<Reconciliation> {
  const { to = dayOf(Date.now()), from = dayOf(Date.parse(to) - (USUAL_DAYS - 1) * DAY_MS) } = query;
  checkSpan({ from, to });
  const [providers, sources] = [await listProviders(tx), await tx.billSource.findMany()];
  const days = (await compareDays(tx, { from, to }))
    .filter(({ provider }) => providers.some(({ id }) => id === provider))
    .filter(({ origin, lines }) => origin === "upload" || lines.length > 0)
    .sort((a, b) => b.date.localeCompare(a.date));
  return {
    providers: providers.map((provider) => {
      const source = sources.find(({ providerId }) => providerId === provider.id);
      return {
        id: provider.id,
        pullable: reportsOf(provider) !== undefined,
        source: source ? sourceOf(source) : null,
        ...totalsOf(days.filter((day) => day.provider === provider.id)),
      };
    }),
    days,
  };
}

export async function getBill(tx: Transaction, provider: string, day: string): Promise<BillDetail> {
  await getProvider(tx, provider);
  const [compared] = await compareDays(tx, { provider, from: day, to: day });
  return compared ?? compareDay({ provider, day, costs: [] }, await readPreferences(tx, "bill-tolerance"));
}

export async function uploadBill(
  tx: Transaction,
  provider: string,
  file: Uint8Array,
  reading: BillReading,
): Promise<Change<BillUpload>> {
  await getProvider(tx, provider);
  const { days, ...notes } = readBillFile(file, reading);
  if (days.size > MAX_BILL_DAYS)
    throw new SluiceError("too_large", `The file has over ${MAX_BILL_DAYS} days. Split it into several.`);
  const dates = [...days.keys()];
  const compare = async (): Promise<BillDetail[]> =>
    (await compareDays(tx, { provider, from: dates[0]!, to: dates.at(-1)! })).filter(({ date }) =>
      days.has(date),
    );
  const amountsOf = (compared: BillDetail[]): object =>
    Object.fromEntries(compared.flatMap(({ date, billed }) => (billed === null ? [] : [[date, billed]])));
  await lockBills(tx);
  const before = await compare();
  await storeBills(tx, { provider, origin: "upload", readAt: new Date() }, days);
  await judgeBills(tx);
  const after = await compare();
  return {
    result: { days: after, ...notes },
    subject: `providers/${provider}/bills`,
    before: amountsOf(before),
    after: amountsOf(after),
    documents: [],
  };
}

export async function deleteBill(tx: Transaction, provider: string, day: string): Promise<Change<Deleted>> {
  await lockBills(tx);
  const { billed, origin } = await getBill(tx, provider, day);
  if (billed === null) throw new SluiceError("not_found", `Provider ${provider} has no bill for ${day}.`);
  await tx.bill.deleteMany({ where: { provider, day: new Date(day) } });
  await judgeBills(tx);
  const subject = `providers/${provider}/bills/${day}`;
  return {
    result: { id: day, deleted: true },
    subject,
    before: { billed, origin },
    after: null,
    documents: [],
  };
}

export async function putBillTolerance(
  tx: Transaction,
  patch: Patch<BillTolerance>,
): Promise<Change<BillTolerance>> {
  const change = await putPreferences(tx, "bill-tolerance", patch);
  await judgeBills(tx);
  return change;
}
