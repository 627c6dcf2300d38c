CREATE TABLE "proofs" (
    "kind" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "first" BIGINT NOT NULL,
    "size" BIGINT NOT NULL,
    "findings" JSONB NOT NULL,
    "checked_at" TIMESTAMPTZ(3) NOT NULL,

    PRIMARY KEY ("kind", "tenant_id", "first")
) WITH (fillfactor = 70);

CREATE TABLE "seals" (
    "kind" TEXT NOT NULL,
    "first" BIGINT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "count" BIGINT NOT NULL,
    "hash" BIGINT NOT NULL,
    "moves" JSONB,

    PRIMARY KEY ("kind", "first", "tenant_id")
);

CREATE INDEX "seals_of_ledgers" ON "seals"("tenant_id") WHERE "kind" = 'ledger';
CREATE INDEX "entries_charges_by_time" ON "entries"("effective_at") WHERE "kind" = 'charge';

CALL keep_tenants_apart('proofs', 'seals');
