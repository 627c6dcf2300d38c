CREATE TABLE "stripe_settings" (
    "id" BOOLEAN NOT NULL PRIMARY KEY DEFAULT true CHECK (id),
    "secret_key" TEXT,
    "webhook_secret" TEXT,
    "live" BOOLEAN NOT NULL DEFAULT false,
    "credit_test_payments" BOOLEAN NOT NULL DEFAULT false,
    "events_read_at" TIMESTAMPTZ(3) NOT NULL,
    "poll_at" TIMESTAMPTZ(3) NOT NULL
);

CREATE TABLE "packs" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "credit" BIGINT NOT NULL CHECK (credit > 0),
    "price" BIGINT NOT NULL CHECK (price > 0),
    "currency" TEXT NOT NULL,
    "paid" BIGINT NOT NULL,
    "expiry_days" INTEGER
);

CREATE TABLE "payers" (
    "tenant_id" TEXT NOT NULL PRIMARY KEY,
    "details" JSONB NOT NULL DEFAULT '{}',
    "customer_id" TEXT,
    "card_id" TEXT,
    "card" JSONB
);

CREATE TABLE "automatic_top_ups" (
    "tenant_id" TEXT NOT NULL PRIMARY KEY,
    "pack_id" TEXT NOT NULL,
    "agreed" TEXT NOT NULL,
    "threshold" BIGINT NOT NULL,
    "monthly_cap" BIGINT NOT NULL,
    "paused" TEXT,
    "capped_until" TIMESTAMPTZ(3)
);

CREATE TABLE "top_ups" (
    "serial" BIGSERIAL NOT NULL UNIQUE,
    "id" TEXT NOT NULL PRIMARY KEY,
    "tenant_id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "pack_id" TEXT,
    "credit" BIGINT NOT NULL,
    "price" BIGINT NOT NULL,
    "currency" TEXT NOT NULL,
    "paid" BIGINT NOT NULL,
    "expiry_days" INTEGER,
    "save_card" BOOLEAN NOT NULL DEFAULT false,
    "note" TEXT,
    "problem" TEXT,
    "ordered_by" TEXT NOT NULL,
    "idempotency_key" TEXT,
    "session_id" TEXT UNIQUE,
    "invoice_id" TEXT UNIQUE,
    "payment_id" TEXT UNIQUE,
    "grant_ids" TEXT[] NOT NULL DEFAULT '{}',
    "refunded" BIGINT NOT NULL DEFAULT 0,
    "disputed" BIGINT NOT NULL DEFAULT 0,
    "reversed" BIGINT NOT NULL DEFAULT 0,
    "lapsed" BIGINT NOT NULL DEFAULT 0,
    "readings" INTEGER NOT NULL DEFAULT 0,
    "applied" INTEGER NOT NULL DEFAULT 0,
    "check_at" TIMESTAMPTZ(3),
    "credited_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CHECK (0 <= lapsed AND lapsed <= reversed AND reversed <= credit)
);

CREATE UNIQUE INDEX "top_ups_tenant_id_idempotency_key_key" ON "top_ups"("tenant_id", "idempotency_key");
CREATE INDEX "top_ups_tenant_id_serial_idx" ON "top_ups"("tenant_id", "serial");
CREATE INDEX "top_ups_status_serial_idx" ON "top_ups"("status", "serial");
CREATE INDEX "top_ups_check_at_idx" ON "top_ups"("check_at");
CREATE UNIQUE INDEX "top_ups_one_automatic" ON "top_ups"("tenant_id")
  WHERE source = 'automatic' AND status IN ('open', 'processing');

CALL keep_tenants_apart('payers', 'automatic_top_ups', 'top_ups');
