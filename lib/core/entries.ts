/** Each kind of entry moves its amount out of one account and into another. */
export const ENTRY_KINDS = {
  grant: { debit: "grants", credit: "tenant" },
  payment: { debit: "payments", credit: "tenant" },
  write_off: { debit: "losses", credit: "tenant" },
  charge: { debit: "tenant", credit: "revenue" },
  expiry: { debit: "tenant", credit: "expired" },
  reversal: { debit: "tenant", credit: "grants" },
  refund: { debit: "revenue", credit: "tenant" },
  correction_credit: { debit: "revenue", credit: "tenant" },
  correction_charge: { debit: "tenant", credit: "revenue" },
} as const;
export type EntryKind = keyof typeof ENTRY_KINDS;

/** Each kind of grant, and the entry that opens it. What a payment leaves over after the debt is credit like any other. */
export const GRANT_KINDS = {
  bought: "grant",
  monthly: "grant",
  goodwill: "grant",
  payment: "payment",
  // These two give charges back. Their `paid` is no new money: it is the paid part of what the calls had drawn.
  refund: "refund",
  correction: "correction_credit",
} as const satisfies Record<string, EntryKind>;
export type GrantKind = keyof typeof GRANT_KINDS;
