import type { Reconciliation } from "@/lib/contracts/bills";
import { parseDecimal } from "@/lib/core/money";
import { Installation } from "../installation";
import { stop } from "../processes";
import { addBilledProvider, ADMIN_KEY, exportOf, sendMixedCalls, VENDORS } from "./mixed-calls";

const TITLE = "Reconcile";
const CALLS = 100_000;
const CENT = parseDecimal("0.01");

async function reconcile(sluice: Installation, exportOfGemini: () => Promise<string>): Promise<void> {
  await sluice.api("PUT", "/plans/mixed", {});
  const failed = await sendMixedCalls(sluice.first.origin, await sluice.addTenant("mixed", "mixed"), CALLS);
  await sluice.untilBooked("mixed");
  for (const id of ["openai", "anthropic"]) {
    await sluice.api("PUT", `/providers/${id}/bill-source`, { adminKey: ADMIN_KEY });
    await sluice.api("POST", `/providers/${id}/bill-source/pull`, {});
  }
  await sluice.api("POST", "/providers/gemini/bills", await exportOfGemini());
  const { providers } = await sluice.api<Reconciliation>("GET", "/bills");
  console.log(`\n## ${TITLE}\n\n${CALLS} calls, of which ${failed} were made to fail.\n`);
  console.log("| Provider | Billed | Booked | Difference |\n| --- | --- | --- | --- |");
  for (const vendor of VENDORS) {
    const { billed, booked, difference } = providers.find(({ id }) => id === vendor)!;
    console.log(`| ${vendor} | ${billed} | ${booked} | ${difference} |`);
    if (billed === "0" || parseDecimal(difference.replace("-", "")) >= CENT)
      throw new Error(`The bill of ${vendor} does not reconcile to the cent`);
  }
}

export async function measureReconciling(only: string, dataFolder: string): Promise<void> {
  if (!TITLE.includes(only)) return;
  const sluice = await Installation.start(dataFolder);
  const simulators = await Promise.all(
    VENDORS.map((vendor) => addBilledProvider(sluice.api.bind(sluice), vendor)),
  );
  try {
    await reconcile(sluice, () => exportOf(simulators[VENDORS.indexOf("gemini")]!));
  } finally {
    await Promise.all([stop(sluice.first), ...simulators.map((simulator) => simulator.close())]);
  }
}
