import { isDeepStrictEqual } from "node:util";
import { modelView, readModels, type StoredModel } from "@/lib/catalog/model-rows";
import { PLAN_DEFAULTS } from "@/lib/catalog/plans";
import { sameRoute } from "@/lib/catalog/timelines";
import { budgetInput, type Budget } from "@/lib/contracts/budgets";
import { SECTIONS, type Configuration, type Section } from "@/lib/contracts/configuration";
import { modelInput } from "@/lib/contracts/models";
import { planInput } from "@/lib/contracts/plans";
import { providerInput } from "@/lib/contracts/providers";
import { tenantInput } from "@/lib/contracts/tenants";
import { groupBy } from "@/lib/core/lists";
import { Prisma } from "@/lib/stores/generated/client";
import { isEmptyCredential } from "@/lib/stores/encryption";
import { reportsDb, type Transaction } from "@/lib/stores/postgres";
import { columnOf } from "@/lib/stores/rows";
import { BUDGET_DEFAULTS, budgetView, defaultAlertAt } from "@/lib/tenants/budgets";
import { CLEARED_TENANT, tenantColumns } from "@/lib/tenants/tenants";

export type Fields = Record<string, unknown>;

export interface Entry {
  /** What a file would say to make it. */
  fields: Fields;
  /** What follows from that, and belongs in a diff too. */
  effects?: Fields;
}

export type State = Record<Section, Map<string, Entry>>;

const isEmpty = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);

/** The fields of a PUT that `source` sets, in the schema's order, but for those at their `defaults`. */
function inputOf({ shape }: { shape: object }, source: object, defaults: Fields = {}): Fields {
  const fields: Fields = {};
  for (const name in shape) {
    const value = (source as Fields)[name];
    if (!isEmpty(value) && value !== defaults[name]) fields[name] = value;
  }
  return fields;
}

/** An empty `alertAt` is stated too, since it switches the default alerts off. */
function budgetFields({ alertAt, ...budget }: Budget): Fields {
  const fields = inputOf(budgetInput, budget, BUDGET_DEFAULTS);
  return isDeepStrictEqual(alertAt, defaultAlertAt(budget)) ? fields : { ...fields, alertAt };
}

function modelEntry(stored: StoredModel): Entry {
  const view = modelView(stored);
  const { ratesFollow, rates } = view;
  const routes = stored.routes.map((route, index) =>
    inputOf(modelInput.shape.routes.unwrap().element, { ...route, prices: view.routes[index]!.prices }),
  );
  // A file cannot say that rates follow a later route, so it states what they are.
  const isImplied = sameRoute(ratesFollow ?? undefined, view.routes[0]);
  return {
    fields: inputOf(modelInput, { ...view, routes, rates: isImplied ? null : rates }),
    effects: { rates, ratesFollow: ratesFollow && `${ratesFollow.provider}/${ratesFollow.model}` },
  };
}

/** With the fields of a PUT. They come as a list for each column, since 10,000 rows take Prisma several times as long. */
async function readTenantInputs(tx: Transaction): Promise<{ id: string }[]> {
  const names = ["id", ...Object.keys(tenantInput.shape)];
  const lists = names.map(
    (name) => `coalesce(json_agg(${name === "plan" ? "plan_id" : columnOf(name)}), '[]')::text AS "${name}"`,
  );
  const [texts] = await tx.$queryRaw<[Record<string, string>]>`
    SELECT ${Prisma.raw(lists.join())} FROM (SELECT * FROM tenants ORDER BY id) AS tenants`;
  const columns = names.map((name) => JSON.parse(texts[name]!) as unknown[]);
  return columns[0]!.map((_id, place) => {
    const row: Fields = {};
    names.forEach((name, column) => (row[name] = columns[column]![place]));
    return row as { id: string };
  });
}

/** Tenants' own budgets are theirs, and no part of the configuration. */
export async function readState(tx: Transaction): Promise<State> {
  const byId = { orderBy: { id: "asc" } } as const;
  const budgets = groupBy(
    await tx.budget.findMany({ where: { setBy: { not: "tenant" } }, ...byId }),
    (row) => (row.planId ? `plans/${row.planId}` : `tenants/${row.tenantId}`),
  );
  function withBudgets(owner: string, fields: Fields): Entry {
    const its = budgets.get(owner)?.map((row) => [row.id, budgetFields(budgetView(row))]);
    return { fields: its ? { ...fields, budgets: Object.fromEntries(its) } : fields };
  }
  const cleared = tenantColumns(null, { ...CLEARED_TENANT, plan: "" });

  const entries = <Row extends { id: string }>(rows: Row[], entry: (row: Row) => Entry): Map<string, Entry> =>
    new Map(rows.map((row) => [row.id, entry(row)]));
  return {
    providers: entries(await tx.provider.findMany(byId), (row) => {
      const apiKey = isEmptyCredential(row.credential) ? null : { stored: true };
      return { fields: inputOf(providerInput, { ...row, apiKey }) };
    }),
    models: entries(await readModels(tx), modelEntry),
    plans: entries(await tx.plan.findMany(byId), (row) =>
      withBudgets(`plans/${row.id}`, inputOf(planInput, row, PLAN_DEFAULTS)),
    ),
    tenants: entries(await readTenantInputs(tx), (row) =>
      withBudgets(`tenants/${row.id}`, inputOf(tenantInput, row, cleared)),
    ),
  };
}

export async function exportConfiguration(): Promise<Configuration> {
  const state = await reportsDb().$transaction(readState, { isolationLevel: "RepeatableRead" });
  const fieldsIn = (section: Section): object =>
    Object.fromEntries([...state[section]].map(([id, { fields }]) => [id, fields]));
  return Object.fromEntries(SECTIONS.map((section) => [section, fieldsIn(section)])) as Configuration;
}
