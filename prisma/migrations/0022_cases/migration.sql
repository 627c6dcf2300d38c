CREATE TABLE "adjustments" (
    "tenant_id" TEXT NOT NULL,
    "entry_seq" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "first_call" UUID NOT NULL,
    "last_call" UUID NOT NULL,
    "call_ids" UUID[],
    "amounts" BIGINT[],

    PRIMARY KEY ("tenant_id", "entry_seq", "first_call"),
    CHECK (cardinality(call_ids) = cardinality(amounts))
);

CREATE INDEX "adjustments_tenant_id_last_call_first_call_idx" ON "adjustments"("tenant_id", "last_call", "first_call");
CREATE INDEX entries_written_off ON entries (tenant_id, seq) WHERE kind = 'write_off';

CALL make_append_only('adjustments');
CALL keep_tenants_apart('adjustments');
