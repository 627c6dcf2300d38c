import { readCapacity } from "@/lib/catalog/capacity/report";
import { acceptDifferences, listDifferences } from "@/lib/catalog/catalogue/differences";
import { addProviderModels } from "@/lib/catalog/catalogue/offers";
import { deleteModel, getModel, listModels, putModel } from "@/lib/catalog/models";
import { deletePlan, getPlan, listPlans, putPlan } from "@/lib/catalog/plans";
import { deleteProvider, getProvider, listProviders, putProvider } from "@/lib/catalog/providers";
import { reportsDb } from "@/lib/stores/postgres";
import { readDrift } from "@/lib/usage/drift";
import { testProvider } from "../test-provider";
import type { Handlers } from "./handler";

export const catalogHandlers = {
  listProviders: async () => ({ items: await listProviders(reportsDb()) }),
  getProvider: ({ params }) => getProvider(reportsDb(), params.provider),
  putProvider: ({ params, body }, tx) => putProvider(tx, params.provider, body),
  deleteProvider: ({ params }, tx) => deleteProvider(tx, params.provider),
  testProvider: ({ params, body }) => testProvider(params.provider, body),
  addProviderModels: ({ params, body }, tx) => addProviderModels(tx, params.provider, body),
  listModels: async () => ({ items: await listModels(reportsDb()) }),
  getModel: ({ params }) => getModel(reportsDb(), params.model),
  putModel: ({ params, body }, tx) => putModel(tx, params.model, body),
  deleteModel: ({ params }, tx) => deleteModel(tx, params.model),
  listDifferences: () => listDifferences(reportsDb()),
  acceptDifferences: ({ body }, tx) => acceptDifferences(tx, body),
  listPlans: async () => ({ items: await listPlans(reportsDb()) }),
  getPlan: ({ params }) => getPlan(reportsDb(), params.plan),
  putPlan: ({ params, body, headers }, tx) => putPlan(tx, params.plan, body, headers["if-match"]),
  deletePlan: ({ params }, tx) => deletePlan(tx, params.plan),
  getCapacity: () => readCapacity(reportsDb()),
  getDrift: async ({ params, query }) =>
    readDrift(reportsDb(), (await getModel(reportsDb(), params.model)).id, query.range),
} satisfies Partial<Handlers>;
