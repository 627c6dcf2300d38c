import { putChoices } from "@/lib/alerts/choices";
import type { BudgetInput } from "@/lib/contracts/budgets";
import { routes } from "@/lib/contracts/routes";
import { putBudget } from "@/lib/tenants/budgets";
import type { Stage } from "../stage";
import type { Story } from "../story";
import { FLAGSHIP } from "../tenants";

/** The alerts themselves are the worker's: these choices only give it something to find at once. */
async function askForAlerts(stage: Stage): Promise<void> {
  const budget: BudgetInput = { amount: "1", period: "day", per: "model", action: "alert", alertAt: [100] };
  await stage.change("billing", routes.putBudget, (tx) =>
    putBudget(tx, { tenantId: FLAGSHIP, by: "tenant" }, "each-model", budget),
  );
  await stage.change("billing", routes.putAlertChoices, (tx) =>
    putChoices(tx, FLAGSHIP, { lowBalance: "100" }),
  );
}

export const alerts: Story = {
  events: (stage) => [{ daysAgo: 0.1, happen: () => askForAlerts(stage) }],
};
