import { getCall, listCalls } from "@/lib/usage/calls";
import { forTenant, type Handlers } from "./handler";

export const callHandlers = {
  listCalls: forTenant(listCalls),
  getCall: ({ params }) => getCall(params.call),
  getTenantCall: ({ params }) => getCall(params.call, params.tenant),
} satisfies Partial<Handlers>;
