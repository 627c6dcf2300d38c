import { raise } from "@/lib/alerts/notify";
import type { Change } from "@/lib/audit/change";
import { getProvider } from "@/lib/catalog/providers";
import type { BillSource, BillSourceInput } from "@/lib/contracts/bills";
import type { Deleted } from "@/lib/contracts/fields";
import { requiredAtCreation } from "@/lib/contracts/patch";
import type { Provider } from "@/lib/contracts/providers";
import { dayOf } from "@/lib/core/bills";
import { SluiceError } from "@/lib/core/errors";
import { DAY_MS, HOUR_MS } from "@/lib/core/time";
import { seal, unseal } from "@/lib/stores/encryption";
import type { BillSource as SourceRow } from "@/lib/stores/generated/client";
import { db, type Transaction } from "@/lib/stores/postgres";
import { judgeBills, lockBills } from "./alerts";
import { storeBills, type Days } from "./days";
import { fetchBills, PULL_TIMEOUT_MS, PullFailure, type Account } from "./fetch-bills";
import { reportsOf } from "./reports";
import { checkSpan } from "./span";

/** Vendors revise a day for up to this long, so every pull reads them all again. */
const REVISED_DAYS = 30;
const PULL_INTERVAL_MS = 6 * HOUR_MS;
const RETRY_MS = HOUR_MS / 4;
const PURPOSE = "admin-keys";

/** With the origin, so that moving the base URL cannot send the key to another server. */
const contextOf = ({ id, baseUrl }: Provider): string => `providers/${id} ${new URL(baseUrl).origin}`;
const subjectOf = (id: string): string => `providers/${id}/bill-source`;

export function sourceOf({ projects, pulledAt, failure }: SourceRow): BillSource {
  return { projects, pulledAt: pulledAt?.toISOString() ?? null, failure };
}

async function requireSource(tx: Transaction, providerId: string): Promise<SourceRow> {
  const source = await tx.billSource.findUnique({ where: { providerId } });
  if (source) return source;
  throw new SluiceError("not_found", `Provider ${providerId} has no admin key to pull bills with.`);
}

export async function putBillSource(
  tx: Transaction,
  providerId: string,
  input: BillSourceInput,
): Promise<Change<BillSource>> {
  await lockBills(tx);
  const provider = await getProvider(tx, providerId);
  if (!reportsOf(provider)) {
    const message = `Only OpenAI's and Anthropic's bills can be pulled. Upload those of ${providerId} as CSV.`;
    throw new SluiceError("invalid_request", message);
  }
  const where = { providerId };
  const current = await tx.billSource.findUnique({ where });
  const sealed = input.adminKey && seal(PURPOSE, contextOf(provider), input.adminKey);
  const data = {
    adminKey: requiredAtCreation("adminKey", sealed ?? current?.adminKey),
    projects: (input.projects === undefined ? current?.projects : input.projects) ?? [],
    pullAt: new Date(),
  };
  const row = await tx.billSource.upsert({ where, create: { providerId, ...data }, update: data });
  return {
    result: sourceOf(row),
    subject: subjectOf(providerId),
    before: current && { projects: current.projects },
    after: { projects: row.projects, ...(sealed && { adminKeySet: true }) },
    documents: [],
  };
}

export async function deleteBillSource(tx: Transaction, providerId: string): Promise<Change<Deleted>> {
  await lockBills(tx);
  const { projects } = await requireSource(tx, providerId);
  await tx.billSource.delete({ where: { providerId } });
  await judgeBills(tx);
  const result = { id: providerId, deleted: true } as const;
  return { result, subject: subjectOf(providerId), before: { projects }, after: null, documents: [] };
}

function accountOf(provider: Provider, { adminKey, projects }: SourceRow): Account {
  const reports = reportsOf(provider);
  if (!reports) throw new PullFailure("The provider is no longer OpenAI's or Anthropic's.");
  try {
    const opened = unseal(PURPOSE, contextOf(provider), adminKey);
    return { reports, baseUrl: provider.baseUrl, adminKey: opened, projects };
  } catch {
    throw new PullFailure("The admin key was given for another base URL. Set it again.");
  }
}

/** What was billed before the provider was added is no gap in the books. */
function recentDays({ createdAt }: Provider): Days {
  const fromMs = Math.max(Date.now() - REVISED_DAYS * DAY_MS, Date.parse(createdAt));
  return { from: dayOf(Math.min(fromMs, Date.now())), to: dayOf(Date.now()) };
}

/** Stores the bills or the failure, and returns the failure. */
async function pull(
  provider: Provider,
  source: SourceRow,
  days: Days,
  stop?: AbortSignal,
): Promise<string | null> {
  const readAt = new Date();
  const bills = await Promise.resolve()
    .then(() => fetchBills(accountOf(provider, source), days, stop))
    .catch((error: unknown) => (error instanceof PullFailure ? error.message : Promise.reject(error)));
  if (stop?.aborted) return null;
  const failure = typeof bills === "string" ? bills : null;
  await db().$transaction(async (tx) => {
    await lockBills(tx);
    const pullAt = new Date(Date.now() + (failure ? RETRY_MS : PULL_INTERVAL_MS));
    const { count } = await tx.billSource.updateMany({
      where: { providerId: provider.id, adminKey: source.adminKey, projects: { equals: source.projects } },
      data: { failure, pullAt, pulledAt: failure ? undefined : readAt },
    });
    // Its settings changed meanwhile, so this may be another account's bill.
    if (count === 0) return;
    if (typeof bills === "string") {
      const title = `The bills of ${provider.id} cannot be pulled`;
      const name = { kind: "bill_pull_failing", key: provider.id } as const;
      await raise(tx, { ...name, audience: "operator", title, text: bills, path: "/bills" });
    } else await storeBills(tx, { provider: provider.id, origin: "pull", readAt }, bills);
    await judgeBills(tx);
  });
  return failure;
}

export async function pullBills(tx: Transaction, providerId: string, from?: string): Promise<Change<Days>> {
  const provider = await getProvider(tx, providerId);
  const source = await requireSource(tx, providerId);
  const days = { ...recentDays(provider), ...(from && { from }) };
  checkSpan(days);
  return {
    result: days,
    subject: subjectOf(providerId),
    before: null,
    after: days,
    documents: [],
    async afterCommit() {
      const failure = await pull(provider, source, days);
      if (failure) throw new SluiceError("unavailable", failure);
    },
  };
}

/** Claims one provider that is due, for as long as a pull can take. Says whether there was one. */
export async function pullDueBills(stop: AbortSignal): Promise<boolean> {
  const [due] = await db().$queryRaw<{ id: string }[]>`
    UPDATE bill_sources SET pull_at = ${new Date(Date.now() + 2 * PULL_TIMEOUT_MS)}
    WHERE provider_id = (
      SELECT provider_id FROM bill_sources WHERE pull_at <= now() ORDER BY pull_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING provider_id AS id`;
  if (!due) return false;
  const provider = await getProvider(db(), due.id);
  await pull(provider, await requireSource(db(), due.id), recentDays(provider), stop);
  return true;
}
