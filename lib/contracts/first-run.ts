import { z } from "zod";
import type { Route } from "./route";

export const FIRST_RUN_STEPS = ["provider", "model", "plan", "tenant", "credit", "key", "call"] as const;
export type FirstRunStep = (typeof FIRST_RUN_STEPS)[number];

export const firstRunChoice = z.object({ dismissed: z.boolean().default(false) });

const firstRun = firstRunChoice.extend({
  done: z.record(z.enum(FIRST_RUN_STEPS), z.boolean()).describe("What Sluice starts with does not count"),
  tenant: z.string().nullable().describe("The newest, which the steps for credit and key are about"),
});
export type FirstRun = z.infer<typeof firstRun>;

export const firstRunRoutes = {
  getFirstRun: {
    method: "GET",
    path: "/first-run",
    summary: "Read how far the installation is from its first charged call",
    permission: "preferences:read",
    output: firstRun,
  },
  putFirstRun: {
    method: "PUT",
    path: "/first-run",
    summary: "Dismiss the first-run checklist, or bring it back",
    permission: "preferences:write",
    action: "first-run.put",
    body: z.strictObject({ dismissed: z.boolean().nullish() }),
    output: firstRunChoice,
  },
} as const satisfies Record<string, Route>;
