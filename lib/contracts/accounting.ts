import { z } from "zod";
import { decimalsIn } from "@/lib/core/amounts";
import { parseDecimal } from "@/lib/core/money";
import { decimal, dollars, text, timeZone, whole } from "./fields";
import type { Route } from "./route";

export const creditUnitInput = z.strictObject({
  name: text(16),
  plural: text(16),
  value: decimal(1000)
    .refine(
      (value) => decimalsIn(parseDecimal(value)) !== null,
      "must divide a power of ten, as 0.001, 0.002 and 0.25 do, so that every amount can be written exactly",
    )
    .describe("Dollars"),
});

export const accounting = z
  .object({
    timeZone: z.string().default("UTC").describe("Where the months of plans' grants and of statements begin"),
    graceDays: z.number().default(3).describe("How long after its end a month closes"),
    creditUnit: z
      .object({ name: z.string(), plural: z.string(), value: dollars })
      .nullable()
      .default(null)
      .describe("What tenants see in place of dollars"),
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
    body: z.strictObject({
      timeZone: timeZone.nullish(),
      graceDays: whole(0, 27).nullish(),
      creditUnit: creditUnitInput.nullish(),
    }),
    output: accounting,
  },
} as const satisfies Record<string, Route>;
