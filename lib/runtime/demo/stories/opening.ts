import { putModel } from "@/lib/catalog/models";
import { putPlan } from "@/lib/catalog/plans";
import { putProvider } from "@/lib/catalog/providers";
import { SIMULATOR_URL } from "@/lib/contracts/documents";
import { routes } from "@/lib/contracts/routes";
import { MODELS, PLANS, PROVIDERS } from "../catalog";
import { HISTORY_DAYS, type Stage } from "../stage";
import type { Story } from "../story";

async function fillCatalog(stage: Stage): Promise<void> {
  for (const [id, provider] of Object.entries(PROVIDERS)) {
    await stage.change("admin", routes.putProvider, (tx) =>
      putProvider(tx, id, { ...provider, baseUrl: SIMULATOR_URL }),
    );
  }
  for (const [model, { providers, prices }] of Object.entries(MODELS)) {
    const input = {
      maxOutputTokens: 32_000,
      contextWindow: 400_000,
      routes: providers.map((provider) => ({ provider, model, prices })),
    };
    await stage.change("admin", routes.putModel, (tx) => putModel(tx, model, input));
  }
  for (const [id, plan] of Object.entries(PLANS)) {
    await stage.change("admin", routes.putPlan, (tx) => putPlan(tx, id, plan));
  }
}

export const opening: Story = {
  events: (stage) => [{ daysAgo: HISTORY_DAYS, happen: () => fillCatalog(stage) }],
};
