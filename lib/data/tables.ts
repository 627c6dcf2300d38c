import type { Permission } from "@/lib/contracts/permissions";

/** What of a table goes into an archive. Columns are named one by one, so that a new one stays out until it is. */
export interface Exported {
  /** A `$` marks nano-dollars. */
  columns: string;
  /** Further columns, which tenants never get. */
  forOperators?: string;
  /** Whoever lacks it gets an archive without this table. */
  needs: Permission;
  /** Likewise, for a table that repeats what others hold. */
  alsoNeeds?: Permission[];
  /** A condition on the rows. */
  only?: string;
}

/** `set` is applied to the rows that are `where`, and must leave none that is. "specially" is a step in erase-steps.ts. */
type Erased = "keep" | "delete" | "specially" | { set: string; where: string };

interface Treatment {
  exported?: Exported;
  erased: Erased;
  /** For a large table with no index by tenant: its column that names a row of another, and that table. */
  through?: [string, string];
}

const TOKENS = "input cache_read cache_write cache_write_long output reasoning";

const out = (needs: Permission, columns: string, forOperators?: string): Exported => ({
  needs,
  columns,
  forOperators,
});
const deleted = (exported?: Exported): Treatment => ({ exported, erased: "delete" });
const kept = (exported?: Exported): Treatment => ({ exported, erased: "keep" });
const special = (exported?: Exported): Treatment => ({ exported, erased: "specially" });

/** Every table with a tenant_id, in the order in which they are erased. A test fails for one that is missing. */
export const TENANT_TABLES: Record<string, Treatment> = {
  // Ways in.
  api_tokens: deleted(
    out("tokens:read", "id name hint scopes created_at expires_at last_used_at revoked_at"),
  ),
  visits: deleted(),
  invitations: deleted(out("members:read", "email role expires_at")),
  memberships: special(out("members:read", "user_id role created_at")),
  old_secrets: special(),
  keys: special(
    out("keys:read", "id name hint models endpoints limits created_at expires_at last_used_at revoked_at"),
  ),
  sign_ups: deleted(),
  own_providers: deleted(
    out("own-keys:read", "id protocol vendor base_url limits region key_set_at created_at"),
  ),

  // Contents.
  cache_settings: deleted(out("cache:read", "enabled lifetime_seconds max_megabytes")),
  cached_answers: deleted(),
  // Its triggers remove a row with the last answer.
  cache_sizes: kept(),
  batch_holds: deleted(),
  batch_parts: deleted(),
  batch_lines: { erased: "delete", through: ["batch_id", "batches"] },
  batch_file_chunks: { erased: "delete", through: ["file_id", "batch_files"] },
  batch_files: deleted(out("batches:read", "id end_user purpose batch_id bytes created_at expires_at")),
  batches: deleted(
    out(
      "batches:read",
      "id key_id path input_file_id metadata status lines succeeded errored cancelled expired $charge end_user created_at ended_at",
    ),
  ),
  objects: deleted(out("calls:read", "id kind label created_at deleted_at", "provider")),
  background_calls: deleted(),

  // Terms.
  budgets: deleted(out("billing:read", "id $amount period per only blocks alert_at")),
  spends: deleted(),
  crossings: deleted(),
  boosts: deleted(out("limits:read", "id limits created_at expires_at ended_at", "reason created_by")),
  enforced_tenants: deleted(),
  rearrangements: kept(),
  // Sheets are without the markup, which they would give away.
  rates: kept(out("catalog:read", "model_id sheet effective_from cancels id")),

  // Usage.
  calls: special(
    out(
      "calls:read",
      `id key_id model endpoint status http_status error_code stream estimated flags ${TOKENS} $charge $observed_charge entry_seq wait_ms first_byte_ms latency_ms end_user tags`,
      "provider provider_request_id markup_percent $cost",
    ),
  ),
  rollup_changes: special(),
  rollups: special({
    ...out("usage:read", `start dimension value calls errors ${TOKENS} $charge $observed_charge`, "$cost"),
    only: "grain = 'day' AND dimension IN ('total', 'model', 'key', 'endUser', 'tags')",
  }),
  refusal_samples: deleted(out("calls:read", "id code key_id model end_user")),
  refusal_counts: kept(),
  provider_uses: kept(),
  retired_totals: kept(),

  // Money.
  automatic_top_ups: deleted(out("billing:read", "pack_id $threshold $monthly_cap")),
  payers: deleted(out("billing:read", "details card", "customer_id")),
  top_ups: {
    exported: out("billing:read", "id source status pack_id $credit currency note credited_at created_at"),
    erased: {
      set: "note = NULL, problem = NULL, ordered_by = 'erased', idempotency_key = NULL",
      where: "ordered_by <> 'erased'",
    },
  },
  statements: {
    exported: out("billing:read", "month document"),
    erased: {
      set: `document = jsonb_set(document, '{tenant}', jsonb_build_object('id', tenant_id, 'name', tenant_id, 'address', '[]'::jsonb, 'taxId', NULL))`,
      where: `document -> 'tenant' <> jsonb_build_object('id', tenant_id, 'name', tenant_id, 'address', '[]'::jsonb, 'taxId', NULL)`,
    },
  },
  accounts: kept(out("billing:read", "$balance seq")),
  entries: kept(
    out(
      "billing:read",
      "seq kind debit credit $amount $balance_after grant_ids effective_at created_at",
      "note",
    ),
  ),
  grants: kept(
    out("billing:read", "id kind $amount starts_at expires_at entry_seq created_at", "$paid note"),
  ),
  adjustments: kept(out("billing:read", "entry_seq kind source call_ids")),
  entry_keys: kept(),
  expiries: kept(),
  summary_marks: kept(),
  statement_sums: kept(),
  adjustment_sums: kept(),
  margin_sums: kept(),
  correction_effects: kept(),
  correction_parts: kept(),
  favours: kept(),
  proofs: kept(),
  seals: kept(),

  // Correspondence, last because the steps above may still cause some.
  refunds: deleted(out("cases:read", "id case_id $amount entry_seq created_at", "reason")),
  case_messages: deleted(out("cases:read", "case_id kind text created_at", "author")),
  case_evidence: deleted({ ...out("cases:read", "case_id json"), alsoNeeds: ["calls:read", "billing:read"] }),
  cases: deleted(
    out(
      "cases:read",
      "id kind title call_ids from to top_up_id calls $amount digest status created_at resolved_at",
    ),
  ),
  deliveries: deleted(),
  channels: deleted(out("channels:read", "id kind kinds enabled created_at")),
  alert_choices: deleted(out("alerts:read", "$low_balance muted mail_people")),
  alerts: deleted(out("alerts:read", "kind title text fired_at resolved_at")),
  audit_rows: {
    exported: out("audit:read", "actor action subject before after created_at"),
    erased: {
      set: `subject = 'erased', before = NULL, after = NULL, actor = CASE
        WHEN actor !~ '^(user|visitor):' OR actor IN (SELECT 'user:' || email FROM users WHERE role IS NOT NULL) THEN actor
        ELSE 'erased' END`,
      where: "subject <> 'erased' AND action NOT IN ('tenant.erase', 'tenant.erased')",
    },
  },
  erasures: kept(),
};
