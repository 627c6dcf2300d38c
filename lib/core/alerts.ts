interface KindFacts {
  label: string;
  /** Mailed to a tenant's owners and billing people, or to the operator's finance people as well as its admins. */
  money: boolean;
  /** False for whatever tells of cost, margin or providers: no tenant gets it, whatever audience is asked for. */
  tenants: boolean;
}

/** Every kind of alert. */
export const ALERT_KINDS = {
  budget_threshold: { label: "Budget threshold", money: true, tenants: true },
  budget_forecast: { label: "Budget forecast", money: true, tenants: true },
  low_balance: { label: "Low balance", money: true, tenants: true },
  out_of_credit: { label: "Out of credit", money: true, tenants: true },
  top_up: { label: "Top-up", money: true, tenants: true },
  automatic_top_up: { label: "Automatic top-up stopped", money: true, tenants: true },
  statement: { label: "Statement ready", money: true, tenants: true },
  case: { label: "Case", money: true, tenants: true },
  correction: { label: "Price correction", money: true, tenants: true },
  spend_spike: { label: "Spend spike", money: true, tenants: true },
  refusal_rate: { label: "429 rate", money: false, tenants: true },
  error_rate: { label: "Error rate", money: false, tenants: true },
  latency: { label: "Latency", money: false, tenants: false },
  provider_near_limit: { label: "Provider near its limit", money: false, tenants: false },
  provider_failing: { label: "Provider failing", money: false, tenants: false },
  estimate_drift: { label: "Estimate drift", money: false, tenants: false },
  negative_margin: { label: "Negative margin", money: true, tenants: false },
  bill_differs: { label: "Bill differs from the books", money: true, tenants: false },
  bill_pull_failing: { label: "Bills cannot be pulled", money: true, tenants: false },
  books: { label: "Books out of balance", money: true, tenants: false },
} as const satisfies Record<string, KindFacts>;

export type AlertKind = keyof typeof ALERT_KINDS;
export const KINDS = Object.keys(ALERT_KINDS) as AlertKind[];
export const TENANT_KINDS = KINDS.filter((kind) => ALERT_KINDS[kind].tenants);
