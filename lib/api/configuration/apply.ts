import { isDeepStrictEqual } from "node:util";
import type { Change } from "@/lib/audit/change";
import { lockCatalog } from "@/lib/catalog/changes";
import { deleteModel } from "@/lib/catalog/models";
import { deletePlan, putPlan } from "@/lib/catalog/plans";
import { deleteProvider, putProvider } from "@/lib/catalog/providers";
import type { Applied, ConfigurationInput } from "@/lib/contracts/configuration";
import { within } from "@/lib/core/errors";
import { requireNotErased } from "@/lib/data/erasure";
import { changeTransaction, type Transaction } from "@/lib/stores/postgres";
import { putBudgets, type BudgetsOfOwner } from "@/lib/tenants/budgets-in-bulk";
import { lockTenants, putTenants, together } from "@/lib/tenants/bulk";
import { applyModel, applyProvider, type PutProvider } from "./catalog";
import { differencesBetween, leftOutOf } from "./differences";
import { readState, type State } from "./state";

/** What uses a thing goes before it. */
const DELETIONS = [
  ["plans", deletePlan],
  ["models", deleteModel],
  ["providers", deleteProvider],
] as const;

function stated<T>(section: Record<string, T | null> = {}): [string, T][] {
  return Object.entries(section).filter((pair): pair is [string, T] => pair[1] !== null);
}

function budgetsIn(input: ConfigurationInput): BudgetsOfOwner[] {
  return (["plans", "tenants"] as const).flatMap((section) =>
    stated<Pick<Partial<BudgetsOfOwner>, "budgets">>(input[section]).flatMap(([id, { budgets }]) => {
      const owner: BudgetsOfOwner["owner"] =
        section === "plans" ? { planId: id, by: "plan" } : { tenantId: id, by: "operator" };
      return budgets ? { owner, budgets } : [];
    }),
  );
}

/** A provider may name a tenant, whose plan names a model, which names the provider. Its two steps are one change. */
async function finishProvider(tx: Transaction, id: string, first: PutProvider): Promise<Change<unknown>> {
  if (!first.later) return first.change;
  const second = await putProvider(tx, id, first.later);
  return { ...second, before: first.change.before, after: { ...first.change.after, ...second.after } };
}

async function makeChanges(
  tx: Transaction,
  input: ConfigurationInput,
  state: State,
): Promise<{ parts: Change<unknown>[]; newKeys: Set<string> }> {
  const parts: (Change<unknown> | Change<unknown>[])[] = [];
  const providers = new Map<string, PutProvider>();
  for (const [id, entry] of stated(input.providers))
    providers.set(id, await within(`providers.${id}`, () => applyProvider(tx, id, entry, state)));
  for (const [id, entry] of stated(input.models))
    parts.push(await within(`models.${id}`, () => applyModel(tx, id, entry, state)));
  for (const [id, { budgets, ...entry }] of stated(input.plans))
    parts.push(await within(`plans.${id}`, () => putPlan(tx, id, entry)));
  const tenants = stated(input.tenants).map(([id, { budgets, ...entry }]) => [id, entry] as const);
  parts.push(await putTenants(tx, new Map(tenants)), await putBudgets(tx, budgetsIn(input)));
  for (const [id, first] of providers)
    parts.push(await within(`providers.${id}`, () => finishProvider(tx, id, first)));
  for (const [section, remove] of DELETIONS) {
    for (const id of state[section].keys())
      if (input[section]?.[id] === null) parts.push(await within(`${section}.${id}`, () => remove(tx, id)));
  }
  return {
    parts: parts.flat().filter(({ before, after }) => !isDeepStrictEqual(before, after)),
    newKeys: new Set([...providers.keys()].filter((id) => providers.get(id)!.hasNewKey)),
  };
}

/** The diff compares what Postgres held before and holds after, so it is what happened and no forecast. */
export async function applyConfiguration(
  tx: Transaction,
  input: ConfigurationInput,
): Promise<Change<Applied>> {
  await lockCatalog(tx);
  await lockTenants(tx);
  const before = await readState(tx);
  const { parts, newKeys } = await makeChanges(tx, input, before);
  const after = parts.length > 0 ? await readState(tx) : before;
  const differences = differencesBetween(before, after, newKeys);
  return together({ differences, leftOut: leftOutOf(input, after) }, parts);
}

/** Applies it and rolls back, so it refuses whatever applying would. */
export async function previewConfiguration(input: ConfigurationInput): Promise<Applied> {
  let applied: Applied | undefined;
  await changeTransaction(async (tx) => {
    const change = await applyConfiguration(tx, input);
    await requireNotErased(tx, change);
    applied = change.result;
    throw new Error("A preview keeps nothing.");
  }).catch((error: unknown) => {
    if (!applied) throw error;
  });
  return applied!;
}
