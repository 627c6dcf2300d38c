import { notify } from "@/lib/alerts/notify";
import { formatPrice, fromUnits } from "@/lib/core/currencies";
import { newId } from "@/lib/core/ids";
import type { TopUp as TopUpRow } from "@/lib/stores/generated/client";
import type { Transaction } from "@/lib/stores/postgres";

const PATH = "/top-ups";

export async function tellOfChange(tx: Transaction, before: TopUpRow | null, row: TopUpRow): Promise<void> {
  const { id, tenantId, source, status, currency, problem } = row;
  const price = (units: bigint): string => formatPrice(fromUnits(units, currency), currency);
  const tell = (audience: "operator" | "tenant" | "both", event: string, text: string): Promise<void> =>
    notify(tx, {
      kind: "top_up",
      tenantId,
      key: `${id} ${event}`,
      audience,
      title: `Top-up of ${price(row.price)} ${event}`,
      text,
      path: PATH,
      facts: { topUp: id, status },
    });
  if (before && row.disputed > before.disputed)
    await tell(
      "both",
      "charged back",
      `The bank took back ${price(row.disputed)}, so its credit is reversed.`,
    );
  if (status === before?.status) return;
  if (status === "requested")
    await tell("operator", status, row.note ?? "It waits for finance to approve it.");
  if (status === "declined") await tell("tenant", status, problem!);
  if (status === "withheld") await tell("both", status, `${problem} No credit was given.`);
  if (status === "credited" && (source !== "checkout" || before?.status === "processing"))
    await tell(
      "tenant",
      source === "automatic" ? "charged to your card" : status,
      "The credit is ready to use.",
    );
  // A failed automatic top-up is told of by its pause.
  if (status === "failed" && source === "checkout" && row.sessionId) await tell("tenant", status, problem!);
}

function tellOfStop(tx: Transaction, tenantId: string, title: string, text: string): Promise<void> {
  const notice = { tenantId, key: newId("stop"), title, text, path: PATH };
  return notify(tx, { kind: "automatic_top_up", audience: "tenant", ...notice });
}

export function tellOfPause(tx: Transaction, tenantId: string, reason: string): Promise<void> {
  const text = `${reason} No more credit is bought until you resume it.`;
  return tellOfStop(tx, tenantId, "Automatic top-up is paused", text);
}

export function tellOfCap(tx: Transaction, tenantId: string): Promise<void> {
  const text = "The balance is low, but another pack would pass the cap. Raise it, or top up by hand.";
  return tellOfStop(tx, tenantId, "Automatic top-up has reached its monthly cap", text);
}
