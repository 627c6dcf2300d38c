import { Readable } from "node:stream";
import { storeFile } from "@/lib/batches/files";
import { startBatch } from "@/lib/batches/pages/changes";
import { chatLine } from "@/lib/batches/pages/sample";
import { DASHBOARD_KEY } from "@/lib/contracts/documents";
import { routes } from "@/lib/contracts/routes";
import { db } from "@/lib/stores/postgres";
import { putBudget } from "@/lib/tenants/budgets";
import type { ModelName } from "../catalog";
import type { Stage } from "../stage";
import type { Story } from "../story";
import { FLAGSHIP, NOISY } from "../tenants";

const FRUGAL = "moonbase-catering";
const BATCHES: { tenantId: string; name: string; model: ModelName; lines: number; sooner: boolean }[] = [
  { tenantId: FLAGSHIP, name: "product-reviews.jsonl", model: "gpt-6-sol", lines: 120, sooner: false },
  { tenantId: NOISY, name: "customs-codes.jsonl", model: "gpt-6-luna", lines: 2400, sooner: true },
  { tenantId: FRUGAL, name: "menu-translations.jsonl", model: "gpt-6-sol", lines: 200, sooner: true },
];

async function setBounds(stage: Stage): Promise<void> {
  await stage.putTenant(NOISY, { bulkLimits: { rpm: 30 } });
  const budget = { amount: "0.02", period: "month", per: "key", only: DASHBOARD_KEY } as const;
  await stage.change("admin", routes.putBudget, (tx) =>
    putBudget(tx, { tenantId: FRUGAL, by: "operator" }, "batches", budget),
  );
}

/** One batch finishes at batch prices, one runs at the pace of its bulk limit, and a budget pauses the third. */
export const batches: Story = {
  events: (stage) => [{ daysAgo: 0.02, happen: () => setBounds(stage) }],
  async live({ stage }) {
    if ((await db().batch.count()) > 0) return;
    for (const { tenantId, name, model, lines, sooner } of BATCHES) {
      const text = Array.from({ length: lines }, (_, index) =>
        chatLine(`item-${index + 1}`, model, `Describe item ${index + 1} of our catalogue in a sentence.`),
      );
      const { id: file } = await storeFile({ tenantId }, Readable.from(Buffer.from(text.join(""))), () => ({
        name,
      }));
      await stage.change("admin", routes.createBatch, (tx) =>
        startBatch(tx, tenantId, { file, name, sooner }, "/v1/chat/completions"),
      );
    }
  },
};
