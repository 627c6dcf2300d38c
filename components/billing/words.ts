import type { EntryKind, GrantKind } from "@/lib/core/entries";

export const GRANT_LABELS: Record<GrantKind, string> = {
  bought: "Bought",
  monthly: "Monthly",
  goodwill: "Goodwill",
  payment: "Payment",
  refund: "Refund",
  correction: "Correction",
};

export const ENTRY_LABELS: Record<EntryKind, string> = {
  grant: "Grant",
  payment: "Payment",
  write_off: "Write-off",
  charge: "Charge",
  expiry: "Expiry",
  reversal: "Reversal",
  refund: "Refund",
  correction_credit: "Correction credit",
  correction_charge: "Correction charge",
};
