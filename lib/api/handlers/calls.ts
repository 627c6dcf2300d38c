import { reportsDb } from "@/lib/stores/postgres";
import { getCall, listCalls } from "@/lib/usage/calls";
import { forTenant, type Handlers } from "./handler";

export const callHandlers = {
  listCalls: forTenant(listCalls),
  getCall: ({ params }) => getCall(reportsDb(), params.call),
} satisfies Partial<Handlers>;
