import { z } from "zod";
import { call, callDetail } from "./calls";
import { dollars, time } from "./fields";
import { topUp } from "./top-ups";

/** What keeps evidence small, however many calls a case is about. */
export const EVIDENCE_LIMITS = { groups: 20, calls: 25, lines: 20, bytes: 512 * 1024 };

const sums = { calls: z.number(), inputTokens: z.number(), outputTokens: z.number(), charge: dollars };
const group = z.object({ name: z.string(), ...sums }).meta({ id: "EvidenceGroup" });
export type EvidenceGroup = z.infer<typeof group>;

const line = callDetail.shape.itemisation.shape.lines.element;
const itemisedCall = call
  .pick({ id: true, startedAt: true, key: true, model: true, status: true, estimated: true })
  .extend({
    ...call.pick({ endUser: true, charge: true, entry: true }).shape,
    rateVersion: z.number(),
    lines: z.array(
      line
        .pick({ class: true, quantity: true, per: true })
        .extend(line.shape.charge.pick({ unitPrice: true, amount: true }).shape),
    ),
    agrees: z.boolean().nullable().describe("Whether a fresh recomputation gave the same charge"),
  });
export type ItemisedCall = z.infer<typeof itemisedCall>;

/** The same for everyone, so it names its fields one by one, and none of them tells of cost or providers. */
export const evidence = z
  .object({
    frozenAt: time,
    ...sums,
    estimatedCalls: z.number(),
    byModel: z.array(group).describe("The dearest"),
    byKey: z.array(group).describe("The dearest"),
    explanation: z.string().nullable().describe("Of a period, against the one before"),
    dearestCalls: z.array(itemisedCall),
    topUp: topUp
      .pick({ id: true, source: true, status: true, credit: true, price: true, currency: true })
      .extend({
        ...topUp.pick({ refunded: true, disputed: true, createdAt: true }).shape,
        used: dollars.describe("What calls had drawn on its credit"),
        remaining: dollars,
      })
      .nullable(),
  })
  .meta({ id: "Evidence" });
export type Evidence = z.infer<typeof evidence>;
