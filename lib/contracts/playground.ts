import { z } from "zod";
import { dollars, time } from "./fields";
import type { Route } from "./route";
import { tenantParams } from "./tenants";

const credential = z.object({ token: z.string().describe("Serves as the API key"), expiresAt: time });
export type PlaygroundToken = z.infer<typeof credential>;

const receipt = z.object({
  id: z.string(),
  inputTokens: z.number().describe("Cached tokens included"),
  outputTokens: z.number().describe("Reasoning included"),
  latencyMs: z.number().nullable(),
  charge: dollars,
  observedCharge: dollars.nullable(),
  estimated: z.boolean(),
});
export type Receipt = z.infer<typeof receipt>;

export const playgroundRoutes = {
  createPlaygroundToken: {
    method: "POST",
    path: "/tenants/{tenant}/playground/tokens",
    params: tenantParams,
    summary: "Mint a token that can generate as this tenant for a minute",
    permission: "playground:use",
    output: credential,
  },
  getPlaygroundReceipt: {
    method: "GET",
    path: "/tenants/{tenant}/playground/calls/{call}",
    params: tenantParams.extend({ call: z.guid("must be a call id") }),
    summary: "Read what a call from the playground was charged, once it is booked",
    permission: "playground:use",
    output: z.object({ receipt: receipt.nullable() }),
  },
} as const satisfies Record<string, Route>;
