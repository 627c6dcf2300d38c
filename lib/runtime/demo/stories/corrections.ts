import { createCorrection, postCorrection } from "@/lib/billing/corrections/changes";
import { advanceCorrections } from "@/lib/billing/corrections/job";
import { routes } from "@/lib/contracts/routes";
import { MODELS } from "../catalog";
import type { Stage } from "../stage";
import type { Story } from "../story";

const MODEL = "gemini-3.8-flash";
const DAYS_AGO = { from: 12, to: 9, noticed: 8 };

async function passOnDiscount(stage: Stage): Promise<void> {
  const input = routes.createCorrection.body.parse({
    model: MODEL,
    from: new Date(stage.timeOf(DAYS_AGO.from)).toISOString(),
    to: new Date(stage.timeOf(DAYS_AGO.to)).toISOString(),
    rates: { ...MODELS[MODEL].prices, input: "1.2" },
    note: "We announced 20% off input for these days, and did not apply it.",
  });
  const finish = async (): Promise<void> => {
    while (await advanceCorrections(stage.timeOf(DAYS_AGO.noticed)));
  };
  const { id } = await stage.change("finance", routes.createCorrection, (tx) => createCorrection(tx, input));
  await finish();
  await stage.change("finance", routes.postCorrection, (tx) => postCorrection(tx, id, false));
  await finish();
}

export const corrections: Story = {
  events: (stage) => [{ daysAgo: DAYS_AGO.noticed, happen: () => passOnDiscount(stage) }],
};
