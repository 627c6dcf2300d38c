CREATE TABLE "installation" (
    "singleton" BOOLEAN NOT NULL DEFAULT true,
    "id" TEXT NOT NULL,
    "wrapped_keys" TEXT[],
    "setup_token_hash" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "installation_pkey" PRIMARY KEY ("singleton")
);

CREATE TABLE "preferences" (
    "topic" TEXT NOT NULL,
    "value" JSONB NOT NULL,

    CONSTRAINT "preferences_pkey" PRIMARY KEY ("topic")
);

CREATE TABLE "users" (
    "id" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "confirmed" BOOLEAN NOT NULL DEFAULT true,
    "password_hash" TEXT,
    "sso_issuer" TEXT,
    "sso_subject" TEXT,
    "role" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id"),
    CONSTRAINT "operators_are_confirmed" CHECK ("confirmed" OR "role" IS NULL)
);

CREATE TABLE "sign_in_attempts" (
    "name" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "sign_in_attempts_pkey" PRIMARY KEY ("name")
);

CREATE TABLE "providers" (
    "id" TEXT NOT NULL,
    "protocol" TEXT NOT NULL,
    "vendor" TEXT,
    "base_url" TEXT NOT NULL,
    "credential" TEXT NOT NULL,
    "limits" JSONB NOT NULL DEFAULT '{}',
    "options" JSONB NOT NULL DEFAULT '{}',
    "region" TEXT,
    "groups" JSONB NOT NULL DEFAULT '[]',
    "dedicated_to" TEXT,
    "reserved" JSONB NOT NULL DEFAULT '[]',
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "providers_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "own_providers" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "protocol" TEXT NOT NULL,
    "vendor" TEXT NOT NULL,
    "base_url" TEXT NOT NULL,
    "credential" TEXT NOT NULL,
    "limits" JSONB NOT NULL DEFAULT '{}',
    "options" JSONB NOT NULL DEFAULT '{}',
    "region" TEXT,
    "key_set_at" TIMESTAMPTZ(3) NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "own_providers_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "models" (
    "id" TEXT NOT NULL,
    "max_output_tokens" INTEGER NOT NULL,
    "context_window" INTEGER,
    "max_image_tokens" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "models_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "routes" (
    "model_id" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "provider_id" TEXT NOT NULL,
    "provider_model" TEXT NOT NULL,
    "order" INTEGER,
    "weight" INTEGER,

    CONSTRAINT "routes_pkey" PRIMARY KEY ("model_id","position")
);

CREATE TABLE "prices" (
    "id" SERIAL NOT NULL,
    "model_id" TEXT NOT NULL,
    "provider_id" TEXT NOT NULL,
    "provider_model" TEXT NOT NULL,
    "sheet" JSONB,
    "origin" JSONB NOT NULL DEFAULT '{}',
    "effective_from" TIMESTAMPTZ(3) NOT NULL,
    "cancels" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "prices_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "rates" (
    "id" SERIAL NOT NULL,
    "model_id" TEXT NOT NULL,
    "tenant_id" TEXT,
    "sheet" JSONB,
    "origin" JSONB NOT NULL DEFAULT '{}',
    "effective_from" TIMESTAMPTZ(3) NOT NULL,
    "cancels" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "rates_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "plans" (
    "id" TEXT NOT NULL,
    "limits" JSONB NOT NULL DEFAULT '{}',
    "bulk_limits" JSONB NOT NULL DEFAULT '{}',
    "weight" INTEGER,
    "max_wait_ms" INTEGER,
    "markup_percent" TEXT,
    "models" JSONB,
    "observe" BOOLEAN NOT NULL DEFAULT false,
    "allow_hosted_tools" BOOLEAN NOT NULL DEFAULT false,
    "vendors" JSONB,
    "regions" JSONB,
    "allow_own_keys" BOOLEAN NOT NULL DEFAULT false,
    "own_key_fee_percent" TEXT NOT NULL DEFAULT '0',
    "cache_hit_percent" TEXT NOT NULL DEFAULT '10',
    "credit_limit" TEXT,
    "monthly_grant" TEXT NOT NULL DEFAULT '0',
    "rollover_months" INTEGER NOT NULL DEFAULT 0,
    "on_client_leave" TEXT NOT NULL DEFAULT 'finish',
    "version" INTEGER NOT NULL DEFAULT 1,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "plans_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "tenants" (
    "id" TEXT NOT NULL,
    "name" TEXT,
    "plan_id" TEXT NOT NULL,
    "limits" JSONB NOT NULL DEFAULT '{}',
    "bulk_limits" JSONB NOT NULL DEFAULT '{}',
    "weight" INTEGER,
    "max_wait_ms" INTEGER,
    "markup_percent" TEXT,
    "observe" BOOLEAN,
    "vendors" JSONB,
    "regions" JSONB,
    "credit_limit" TEXT,
    "time_zone" TEXT NOT NULL DEFAULT 'UTC',
    "own_key_fallback" BOOLEAN NOT NULL DEFAULT false,
    "suspended" BOOLEAN NOT NULL DEFAULT false,
    "version" INTEGER NOT NULL DEFAULT 1,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "tenants_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "keys" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "models" JSONB,
    "endpoints" JSONB,
    "limits" JSONB NOT NULL DEFAULT '{}',
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3),
    "last_used_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),

    CONSTRAINT "keys_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "accounts" (
    "tenant_id" TEXT NOT NULL,
    "balance" BIGINT NOT NULL DEFAULT 0,
    "seq" BIGINT NOT NULL DEFAULT 0,
    "remainders" JSONB NOT NULL DEFAULT '{}',
    "monthly_grant" BIGINT NOT NULL DEFAULT 0,
    "month_start" TIMESTAMPTZ(3),
    "renews_at" TIMESTAMPTZ(3),
    "overgranted" BIGINT NOT NULL DEFAULT 0,
    "budgets" JSONB,

    CONSTRAINT "accounts_pkey" PRIMARY KEY ("tenant_id")
);

CREATE TABLE "entries" (
    "tenant_id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "debit" TEXT NOT NULL,
    "credit" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,
    "balance_after" BIGINT NOT NULL,
    "grant_ids" TEXT[] NOT NULL DEFAULT '{}',
    "moved" BIGINT[] NOT NULL DEFAULT '{}',
    "note" TEXT,
    "effective_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "entries_pkey" PRIMARY KEY ("tenant_id","seq")
);

CREATE TABLE "entry_keys" (
    "tenant_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "entry_seq" BIGINT NOT NULL,

    CONSTRAINT "entry_keys_pkey" PRIMARY KEY ("tenant_id","key")
);

CREATE TABLE "grants" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "amount" BIGINT NOT NULL,
    "paid" BIGINT NOT NULL,
    "starts_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3),
    "note" TEXT,
    "entry_seq" BIGINT NOT NULL,
    "idempotency_key" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "grants_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "calls" (
    "id" UUID NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "endpoint" TEXT NOT NULL,
    "price_id" INTEGER NOT NULL,
    "rate_id" INTEGER NOT NULL,
    "markup_percent" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "http_status" INTEGER,
    "error_code" TEXT,
    "stream" BOOLEAN NOT NULL,
    "estimated" BOOLEAN NOT NULL,
    "flags" TEXT[],
    "input" INTEGER NOT NULL,
    "cache_read" INTEGER NOT NULL,
    "cache_write" INTEGER NOT NULL,
    "cache_write_long" INTEGER NOT NULL,
    "output" INTEGER NOT NULL,
    "reasoning" INTEGER NOT NULL,
    "usage" TEXT,
    "raw_usage" TEXT,
    "estimated_input_tokens" INTEGER NOT NULL,
    "estimated_output_tokens" INTEGER NOT NULL,
    "hold" BIGINT NOT NULL,
    "cost" BIGINT NOT NULL,
    "charge" BIGINT NOT NULL,
    "observed_charge" BIGINT,
    "cache_savings" BIGINT,
    "hit_percent" TEXT,
    "hit_savings" BIGINT,
    "entry_seq" BIGINT,
    "wait_ms" INTEGER NOT NULL,
    "first_byte_ms" INTEGER,
    "latency_ms" INTEGER,
    "left_ms" INTEGER,
    "end_user" TEXT,
    "tags" TEXT[],
    "failed_attempts" TEXT,
    "provider_request_id" TEXT,

    CONSTRAINT "calls_pkey" PRIMARY KEY ("id")
) PARTITION BY RANGE ("id");

CREATE TABLE "rollups" (
    "tenant_id" TEXT COLLATE "C" NOT NULL,
    "dimension" TEXT COLLATE "C" NOT NULL,
    "value" TEXT COLLATE "C" NOT NULL,
    "grain" TEXT COLLATE "C" NOT NULL,
    "start" TIMESTAMPTZ(3) NOT NULL,
    "calls" BIGINT NOT NULL DEFAULT 0,
    "errors" BIGINT NOT NULL DEFAULT 0,
    "provider_429s" BIGINT NOT NULL DEFAULT 0,
    "tenant_429s" BIGINT NOT NULL DEFAULT 0,
    "capacity_429s" BIGINT NOT NULL DEFAULT 0,
    "would_be_refusals" BIGINT NOT NULL DEFAULT 0,
    "input" BIGINT NOT NULL DEFAULT 0,
    "cache_read" BIGINT NOT NULL DEFAULT 0,
    "cache_write" BIGINT NOT NULL DEFAULT 0,
    "cache_write_long" BIGINT NOT NULL DEFAULT 0,
    "output" BIGINT NOT NULL DEFAULT 0,
    "reasoning" BIGINT NOT NULL DEFAULT 0,
    "cost" DECIMAL NOT NULL DEFAULT 0,
    "charge" DECIMAL NOT NULL DEFAULT 0,
    "observed_charge" DECIMAL NOT NULL DEFAULT 0,
    "cache_savings" DECIMAL NOT NULL DEFAULT 0,
    "hits" BIGINT NOT NULL DEFAULT 0,
    "hit_input" BIGINT NOT NULL DEFAULT 0,
    "hit_output" BIGINT NOT NULL DEFAULT 0,
    "hit_savings" DECIMAL NOT NULL DEFAULT 0,
    "latency" DECIMAL NOT NULL DEFAULT 0,
    "first_token" DECIMAL NOT NULL DEFAULT 0,
    "wait" DECIMAL NOT NULL DEFAULT 0,

    CONSTRAINT "rollups_pkey" PRIMARY KEY ("tenant_id","dimension","value","grain","start")
) PARTITION BY LIST ("grain");

CREATE INDEX "rollups_dimension_start_tenant_id_idx" ON "rollups"("dimension", "start", "tenant_id");

CREATE TABLE "rollup_changes" (
    "tenant_id" TEXT COLLATE "C" NOT NULL,
    "id" BIGSERIAL NOT NULL,
    "minute" TIMESTAMPTZ(3) NOT NULL,
    "model" TEXT,
    "key_id" TEXT,
    "provider" TEXT,
    "end_user" TEXT,
    "tags" TEXT,
    "basis" TEXT,
    "calls" BIGINT NOT NULL DEFAULT 0,
    "errors" BIGINT NOT NULL DEFAULT 0,
    "provider_429s" BIGINT NOT NULL DEFAULT 0,
    "tenant_429s" BIGINT NOT NULL DEFAULT 0,
    "capacity_429s" BIGINT NOT NULL DEFAULT 0,
    "would_be_refusals" BIGINT NOT NULL DEFAULT 0,
    "input" BIGINT NOT NULL DEFAULT 0,
    "cache_read" BIGINT NOT NULL DEFAULT 0,
    "cache_write" BIGINT NOT NULL DEFAULT 0,
    "cache_write_long" BIGINT NOT NULL DEFAULT 0,
    "output" BIGINT NOT NULL DEFAULT 0,
    "reasoning" BIGINT NOT NULL DEFAULT 0,
    "cost" DECIMAL NOT NULL DEFAULT 0,
    "charge" DECIMAL NOT NULL DEFAULT 0,
    "observed_charge" DECIMAL NOT NULL DEFAULT 0,
    "cache_savings" DECIMAL NOT NULL DEFAULT 0,
    "hits" BIGINT NOT NULL DEFAULT 0,
    "hit_input" BIGINT NOT NULL DEFAULT 0,
    "hit_output" BIGINT NOT NULL DEFAULT 0,
    "hit_savings" DECIMAL NOT NULL DEFAULT 0,
    "latency" DECIMAL NOT NULL DEFAULT 0,
    "first_token" DECIMAL NOT NULL DEFAULT 0,
    "wait" DECIMAL NOT NULL DEFAULT 0,

    CONSTRAINT "rollup_changes_pkey" PRIMARY KEY ("tenant_id","id")
);

CREATE TABLE "provider_minutes" (
    "minute" TIMESTAMPTZ(3) NOT NULL,
    "provider" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL,
    "provider_429s" INTEGER NOT NULL,
    "errors" INTEGER NOT NULL,
    "input" BIGINT NOT NULL,
    "cache_read" BIGINT NOT NULL,
    "output" BIGINT NOT NULL,

    CONSTRAINT "provider_minutes_pkey" PRIMARY KEY ("minute","provider")
);

CREATE TABLE "provider_peaks" (
    "hour" TIMESTAMPTZ(3) NOT NULL,
    "provider" TEXT NOT NULL,
    "requests" INTEGER NOT NULL,
    "input" BIGINT NOT NULL,
    "uncached_input" BIGINT NOT NULL,
    "output" BIGINT NOT NULL,
    "tokens" BIGINT NOT NULL,

    CONSTRAINT "provider_peaks_pkey" PRIMARY KEY ("hour","provider")
);

CREATE TABLE "provider_uses" (
    "minute" TIMESTAMPTZ(3) NOT NULL,
    "provider" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL,
    "input" BIGINT NOT NULL,
    "output" BIGINT NOT NULL,

    CONSTRAINT "provider_uses_pkey" PRIMARY KEY ("minute","provider","tenant_id")
);

CREATE TABLE "refusal_counts" (
    "tenant_id" TEXT NOT NULL,
    "minute" TIMESTAMPTZ(3) NOT NULL,
    "code" TEXT NOT NULL,
    "observed" BOOLEAN NOT NULL,
    "gateway_id" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "count_before" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "refusal_counts_pkey" PRIMARY KEY ("tenant_id","minute","code","observed","gateway_id")
);

CREATE TABLE "objects" (
    "id" TEXT COLLATE "C" NOT NULL,
    "kind" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "call_id" UUID,
    "label" TEXT,
    "missing" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deleted_at" TIMESTAMPTZ(3),

    CONSTRAINT "objects_pkey" PRIMARY KEY ("id","kind","provider")
);

CREATE TABLE "drift" (
    "model" TEXT NOT NULL,
    "hour" TIMESTAMPTZ(3) NOT NULL,
    "calls" BIGINT NOT NULL,
    "estimated_input" BIGINT NOT NULL,
    "actual_input" BIGINT NOT NULL,
    "estimated_output" BIGINT NOT NULL,
    "actual_output" BIGINT NOT NULL,
    "answers" BIGINT NOT NULL,
    "text_samples" BIGINT NOT NULL,
    "rough_text" BIGINT NOT NULL,
    "actual_text" BIGINT NOT NULL,

    CONSTRAINT "drift_pkey" PRIMARY KEY ("model","hour")
);

CREATE INDEX "drift_hour_idx" ON "drift"("hour");

CREATE TABLE "background_calls" (
    "id" UUID NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "response_id" TEXT,
    "hold" TEXT NOT NULL,
    "terms" TEXT NOT NULL,
    "handed_over" BOOLEAN NOT NULL DEFAULT false,
    "poll_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "polled_at" TIMESTAMPTZ(3),
    "missing_since" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "background_calls_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "background_calls_poll_at_idx" ON "background_calls"("poll_at");

CREATE INDEX "background_calls_response_id_idx" ON "background_calls"("response_id");

CREATE TABLE "unbookable_calls" (
    "id" TEXT NOT NULL,
    "record" TEXT NOT NULL,
    "cause" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "unbookable_calls_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "audit_rows" (
    "id" BIGSERIAL NOT NULL,
    "actor" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "tenant_id" TEXT,
    "before" JSONB,
    "after" JSONB,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "audit_rows_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "publications" (
    "name" TEXT NOT NULL,
    "version" BIGINT NOT NULL,
    "pending" BOOLEAN NOT NULL,

    CONSTRAINT "publications_pkey" PRIMARY KEY ("name")
);

CREATE INDEX "users_email_idx" ON "users"("email");

CREATE UNIQUE INDEX "users_confirmed_email_key" ON "users"("email") WHERE "confirmed";

CREATE UNIQUE INDEX "users_sso_issuer_sso_subject_key" ON "users"("sso_issuer", "sso_subject");

CREATE INDEX "own_providers_tenant_id_idx" ON "own_providers"("tenant_id");

CREATE UNIQUE INDEX "prices_cancels_key" ON "prices"("cancels");

CREATE INDEX "prices_model_id_id_idx" ON "prices"("model_id", "id");

CREATE UNIQUE INDEX "rates_cancels_key" ON "rates"("cancels");

CREATE INDEX "rates_tenant_id_model_id_id_idx" ON "rates"("tenant_id", "model_id", "id");

CREATE INDEX "tenants_plan_id_idx" ON "tenants"("plan_id");

CREATE UNIQUE INDEX "keys_hash_key" ON "keys"("hash");

CREATE INDEX "keys_tenant_id_created_at_idx" ON "keys"("tenant_id", "created_at");

CREATE UNIQUE INDEX "grants_tenant_id_entry_seq_key" ON "grants"("tenant_id", "entry_seq");

CREATE UNIQUE INDEX "grants_tenant_id_idempotency_key_key" ON "grants"("tenant_id", "idempotency_key");

CREATE INDEX "calls_tenant_id_id_idx" ON "calls"("tenant_id", "id");

CREATE INDEX "objects_tenant_id_kind_created_at_id_idx" ON "objects"("tenant_id", "kind", "created_at", "id");

CREATE INDEX "audit_rows_created_at_id_idx" ON "audit_rows"("created_at", "id");

CREATE INDEX "audit_rows_tenant_id_created_at_id_idx" ON "audit_rows"("tenant_id", "created_at", "id");

CREATE INDEX "audit_rows_actor_created_at_id_idx" ON "audit_rows"("actor", "created_at", "id");

CREATE INDEX "audit_rows_action_created_at_id_idx" ON "audit_rows"("action", "created_at", "id");

CREATE INDEX "publications_pending_idx" ON "publications"("pending");

ALTER TABLE "own_providers" ADD CONSTRAINT "own_providers_tenant_id_fkey" FOREIGN KEY ("tenant_id") REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "routes" ADD CONSTRAINT "routes_model_id_fkey" FOREIGN KEY ("model_id") REFERENCES "models"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "routes" ADD CONSTRAINT "routes_provider_id_fkey" FOREIGN KEY ("provider_id") REFERENCES "providers"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "prices" ADD CONSTRAINT "prices_cancels_fkey" FOREIGN KEY ("cancels") REFERENCES "prices"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "rates" ADD CONSTRAINT "rates_cancels_fkey" FOREIGN KEY ("cancels") REFERENCES "rates"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "tenants" ADD CONSTRAINT "tenants_plan_id_fkey" FOREIGN KEY ("plan_id") REFERENCES "plans"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "keys" ADD CONSTRAINT "keys_tenant_id_fkey" FOREIGN KEY ("tenant_id") REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "accounts" ADD CONSTRAINT "accounts_tenant_id_fkey" FOREIGN KEY ("tenant_id") REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "grants" ADD CONSTRAINT "grants_tenant_id_fkey" FOREIGN KEY ("tenant_id") REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- What follows is beyond Prisma's schema language.

ALTER TABLE installation ADD CHECK (singleton);

-- Booking makes each month's partition of calls here, out of Prisma's sight.
CREATE SCHEMA partitions;

-- For the call log, whose queries repeat these expressions. Few calls are in the first two, and the hash keeps the third small.
CREATE INDEX calls_amiss ON calls (id) WHERE status <> 'ok' OR estimated;
CREATE INDEX calls_amiss_by_tenant ON calls (tenant_id, id) WHERE status <> 'ok' OR estimated;
CREATE INDEX calls_by_request ON calls (hashtext(provider_request_id), id) WHERE provider_request_id IS NOT NULL;

-- These rows are rewritten all the time; spare room on the page keeps their indexes still.
ALTER TABLE accounts SET (fillfactor = 50);
ALTER TABLE provider_minutes SET (fillfactor = 80);
ALTER TABLE provider_peaks SET (fillfactor = 80);
ALTER TABLE provider_uses SET (fillfactor = 80);

-- The days and weeks of all tenants, and of all keys, are read together, so those rows are kept together.
CREATE TABLE partitions.rollups_minute PARTITION OF rollups FOR VALUES IN ('minute') WITH (fillfactor = 90);
CREATE TABLE partitions.rollups_quarter PARTITION OF rollups FOR VALUES IN ('quarter') WITH (fillfactor = 90);
CREATE TABLE partitions.rollups_day PARTITION OF rollups FOR VALUES IN ('day') PARTITION BY LIST (dimension);
CREATE TABLE partitions.rollups_day_total PARTITION OF partitions.rollups_day FOR VALUES IN ('total') WITH (fillfactor = 80);
CREATE TABLE partitions.rollups_day_key PARTITION OF partitions.rollups_day FOR VALUES IN ('key') WITH (fillfactor = 80);
CREATE TABLE partitions.rollups_day_other PARTITION OF partitions.rollups_day DEFAULT WITH (fillfactor = 80);
CREATE TABLE partitions.rollups_week PARTITION OF rollups FOR VALUES IN ('week') PARTITION BY LIST (dimension);
CREATE TABLE partitions.rollups_week_total PARTITION OF partitions.rollups_week FOR VALUES IN ('total') WITH (fillfactor = 80);
CREATE TABLE partitions.rollups_week_key PARTITION OF partitions.rollups_week FOR VALUES IN ('key') WITH (fillfactor = 80);
CREATE TABLE partitions.rollups_week_other PARTITION OF partitions.rollups_week DEFAULT WITH (fillfactor = 80);

-- So that the largest tenants and keys are found without reading them all (lib/usage/candidates.ts). An index
-- on the sums themselves would be rewritten by every fold. These change only when a sum grows fourfold, spend from a cent.
CREATE FUNCTION magnitude_of(grain text, dimension text, amount numeric) RETURNS integer IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN grain IN ('day', 'week') AND dimension IN ('total', 'key') AND amount > 0
    THEN 1 + floor(ln(amount::float8) / ln(4)) END;
ALTER TABLE rollups
  ADD spend_magnitude integer GENERATED ALWAYS AS (magnitude_of(grain, dimension, greatest(charge + observed_charge, 10000000))) STORED,
  ADD error_magnitude integer GENERATED ALWAYS AS (magnitude_of(grain, dimension, errors)) STORED,
  ADD refusal_magnitude integer GENERATED ALWAYS AS (magnitude_of(grain, dimension, tenant_429s + capacity_429s + provider_429s)) STORED,
  ADD would_be_magnitude integer GENERATED ALWAYS AS (magnitude_of(grain, dimension, would_be_refusals)) STORED;
DO $$
DECLARE part text; measure text;
BEGIN
  FOREACH part IN ARRAY ARRAY['day_total', 'day_key', 'week_total', 'week_key'] LOOP
    FOREACH measure IN ARRAY ARRAY['spend', 'error', 'refusal', 'would_be'] LOOP
      EXECUTE format(
        'CREATE INDEX ON partitions.rollups_%s (dimension, grain, start, %2$s_magnitude) WHERE %2$s_magnitude IS NOT NULL',
        part, measure);
    END LOOP;
  END LOOP;
END $$;

-- The same as sum(), whose state would hold every trailing zero of a histogram.
CREATE AGGREGATE sum_histograms(numeric) (SFUNC = numeric_add, STYPE = numeric, COMBINEFUNC = numeric_add, PARALLEL = SAFE);

-- The ledger

ALTER TABLE entries
  ADD CHECK (amount > 0),
  ADD CONSTRAINT entries_double_entry CHECK (
    (kind, debit, credit) IN (
      ('grant', 'grants', 'tenant'), ('payment', 'payments', 'tenant'), ('write_off', 'losses', 'tenant'),
      ('charge', 'tenant', 'revenue'), ('expiry', 'tenant', 'expired'), ('reversal', 'tenant', 'grants'),
      ('refund', 'revenue', 'tenant'), ('correction_credit', 'revenue', 'tenant'), ('correction_charge', 'tenant', 'revenue')));

-- Nearly all entries are charges, and booking them pays nothing for this index.
CREATE INDEX entries_by_kind ON entries (tenant_id, kind, seq) WHERE kind <> 'charge';

-- Remainders are { grant id: [what is left, valid from, valid until] }, with times in milliseconds.
CREATE FUNCTION move_credit(remainders jsonb, grant_ids text[], moved bigint[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE remainder jsonb; remaining bigint;
BEGIN
  FOR i IN 1 .. cardinality(grant_ids) LOOP
    remainder := remainders -> grant_ids[i];
    IF remainder IS NULL THEN
      SELECT jsonb_build_array('0', (extract(epoch FROM starts_at) * 1000)::bigint, (extract(epoch FROM expires_at) * 1000)::bigint)
      INTO STRICT remainder FROM grants WHERE id = grant_ids[i];
    END IF;
    remaining := (remainder ->> 0)::bigint + moved[i];
    IF remaining < 0 THEN
      RAISE check_violation USING MESSAGE = format('grant %s would be overdrawn', grant_ids[i]);
    END IF;
    remainders := CASE remaining WHEN 0 THEN remainders - grant_ids[i]
      ELSE jsonb_set(remainders, ARRAY[grant_ids[i]], jsonb_set(remainder, '{0}', to_jsonb(remaining::text))) END;
  END LOOP;
  RETURN remainders;
END $$;

CREATE FUNCTION post_entry() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE accounts
  SET seq = seq + 1, balance = balance + CASE WHEN NEW.credit = 'tenant' THEN NEW.amount ELSE -NEW.amount END,
    remainders = move_credit(remainders, NEW.grant_ids, NEW.moved)
  WHERE tenant_id = NEW.tenant_id
  RETURNING seq, balance INTO NEW.seq, NEW.balance_after;
  IF NOT FOUND THEN
    RAISE foreign_key_violation USING MESSAGE = format('tenant %s has no account', NEW.tenant_id);
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER post BEFORE INSERT ON entries FOR EACH ROW EXECUTE FUNCTION post_entry();

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE restrict_violation USING MESSAGE = format('%s on %s is refused: %s', TG_OP, TG_TABLE_NAME, TG_ARGV[0]);
END $$;

CREATE TRIGGER by_entries_only BEFORE UPDATE OF tenant_id, balance, seq, remainders OR DELETE OR TRUNCATE ON accounts
  FOR EACH STATEMENT WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION refuse_change('only an entry moves a balance');
CREATE TRIGGER opens_empty BEFORE INSERT ON accounts
  FOR EACH ROW WHEN (NEW.balance <> 0 OR NEW.seq <> 0 OR NEW.remainders <> '{}') EXECUTE FUNCTION refuse_change('an account opens empty');

CREATE PROCEDURE make_append_only(VARIADIC tables text[]) LANGUAGE plpgsql AS $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY tables LOOP
    EXECUTE format(
      'CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I '
      'FOR EACH STATEMENT EXECUTE FUNCTION refuse_change(''it is append-only'')', name);
  END LOOP;
END $$;

CALL make_append_only('entries', 'grants', 'prices', 'rates', 'audit_rows');

-- Row-level security. Reads for one tenant switch to this role, which belongs to the whole cluster.

DO $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'sluice_tenant') THEN
    CREATE ROLE sluice_tenant NOLOGIN;
  END IF;
EXCEPTION
  WHEN duplicate_object OR unique_violation THEN NULL;
  WHEN insufficient_privilege THEN
    RAISE 'Sluice needs a role for row-level security. As a superuser, run: CREATE ROLE sluice_tenant; GRANT sluice_tenant TO %;', current_user;
END $$;

DO $$
BEGIN
  BEGIN
    SET LOCAL ROLE sluice_tenant;
    RESET ROLE;
  EXCEPTION WHEN insufficient_privilege THEN
    BEGIN
      GRANT sluice_tenant TO CURRENT_USER;
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE 'Sluice needs a role for row-level security. As a superuser, run: GRANT sluice_tenant TO %;', current_user;
    END;
  END;
  EXECUTE format('GRANT USAGE ON SCHEMA %I TO sluice_tenant', current_schema());
END $$;

CREATE PROCEDURE keep_tenants_apart(VARIADIC tables text[]) LANGUAGE plpgsql AS $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY tables LOOP
    EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
    EXECUTE format('GRANT SELECT ON %I TO sluice_tenant', name);
    EXECUTE format(
      'CREATE POLICY own_rows ON %I TO sluice_tenant USING (%I = current_setting(''app.tenant'', true))',
      name, CASE name WHEN 'tenants' THEN 'id' ELSE 'tenant_id' END);
  END LOOP;
END $$;

CALL keep_tenants_apart('tenants', 'keys', 'objects', 'own_providers', 'rates', 'audit_rows');

CALL keep_tenants_apart('accounts', 'entries', 'entry_keys', 'grants', 'calls', 'background_calls');

CALL keep_tenants_apart('rollups', 'rollup_changes', 'refusal_counts', 'provider_uses');
