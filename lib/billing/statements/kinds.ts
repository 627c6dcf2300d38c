import type { Movement } from "@/lib/contracts/reports";
import type { EntryKind, GRANT_KINDS, GrantKind } from "@/lib/core/entries";

interface KindInReports {
  /** Its heading on a statement, and the label of a line that has no model or kind of grant. */
  label: string;
  /** What the report of credit calls its effect on each pool. */
  paid: Movement<"paid">;
  free: Movement<"free">;
  debt: Movement<"debt">;
}

const GIVES = { paid: "sold", free: "granted" } as const;
const USES = { paid: "used", free: "used", debt: "incurred" } as const;

/** In the order of a statement's lines. */
export const KINDS_IN_REPORTS: Record<EntryKind, KindInReports> = {
  grant: { label: "Grants", ...GIVES, debt: "covered" },
  payment: { label: "Payments", ...GIVES, debt: "payments" },
  write_off: { label: "Write-offs", ...GIVES, debt: "writtenOff" },
  charge: { label: "Charges", ...USES },
  correction_charge: { label: "Price corrections charged", ...USES },
  correction_credit: { label: "Price corrections credited", ...USES },
  refund: { label: "Refunds of charges", ...USES },
  reversal: { label: "Credit refunded or taken back", paid: "refunded", free: "withdrawn", debt: "incurred" },
  expiry: { label: "Expired credit", paid: "expired", free: "expired", debt: "incurred" },
};

/** The kinds of grant that share the entry "grant", and so need a line each. */
export type Granted = {
  [Kind in GrantKind]: (typeof GRANT_KINDS)[Kind] extends "grant" ? Kind : never;
}[GrantKind];

export const GRANT_LABELS: Record<Granted, string> = {
  bought: "Credit bought",
  monthly: "Monthly credit from the plan",
  goodwill: "Goodwill credit",
};
