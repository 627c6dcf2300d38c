import { z } from "zod";
import { timeZone } from "./fields";
import type { Route } from "./route";

export const accounting = z
  .object({
    timeZone: z.string().default("UTC").describe("Where the months of plans' grants and of statements begin"),
  })
  .meta({ id: "Accounting" });
export type Accounting = z.infer<typeof accounting>;

export const accountingRoutes = {
  getAccounting: {
    method: "GET",
    path: "/accounting",
    summary: "Read how the books are kept",
    permission: "preferences:read",
    output: accounting,
  },
  putAccounting: {
    method: "PUT",
    path: "/accounting",
    summary: "Change how the books are kept",
    permission: "preferences:write",
    action: "accounting.put",
    body: z.strictObject({ timeZone: timeZone.nullish() }),
    output: accounting,
  },
} as const satisfies Record<string, Route>;
