CREATE TABLE "corrections" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "model_id" TEXT NOT NULL,
    "agreed_with" TEXT,
    "starts_at" TIMESTAMPTZ(3) NOT NULL,
    "ends_at" TIMESTAMPTZ(3) NOT NULL,
    "rates" JSONB,
    "route" JSONB,
    "note" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'previewing',
    "cursor" UUID NOT NULL,
    "difference" BIGINT NOT NULL DEFAULT 0,
    "charge_more" BOOLEAN NOT NULL DEFAULT false,
    "swept" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "posted_at" TIMESTAMPTZ(3)
);

CREATE TABLE "correction_effects" (
    "correction_id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "seen_seq" BIGINT NOT NULL,
    "calls" BIGINT NOT NULL,
    "changed" BIGINT NOT NULL,
    "agreed" BIGINT NOT NULL,
    "own_key" BIGINT NOT NULL,
    "observed" BIGINT NOT NULL,
    "lost" BIGINT NOT NULL,
    "refunded" BIGINT NOT NULL,
    "corrected" BIGINT NOT NULL,
    "unpriced" BIGINT NOT NULL,
    "charged" BIGINT NOT NULL,
    "difference" BIGINT NOT NULL,
    "cost" BIGINT NOT NULL,
    "cost_change" BIGINT NOT NULL,
    "outcome" TEXT,
    "entry_seq" BIGINT,

    PRIMARY KEY ("correction_id", "tenant_id")
);

CREATE TABLE "correction_parts" (
    "correction_id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "first_call" UUID NOT NULL,
    "last_call" UUID NOT NULL,
    "call_ids" UUID[],
    "amounts" BIGINT[],

    PRIMARY KEY ("correction_id", "tenant_id", "first_call")
);

CREATE INDEX correction_effects_due ON correction_effects (correction_id, tenant_id) WHERE outcome = 'due';

CALL keep_tenants_apart('correction_effects');
CALL keep_tenants_apart('correction_parts');
