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

CREATE TABLE "cases" (
    "serial" BIGSERIAL NOT NULL UNIQUE,
    "id" TEXT NOT NULL PRIMARY KEY,
    "tenant_id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "call_ids" UUID[] DEFAULT '{}',
    "from" TIMESTAMPTZ(3),
    "to" TIMESTAMPTZ(3),
    "top_up_id" TEXT,
    "title" TEXT NOT NULL,
    "calls" INTEGER NOT NULL,
    "amount" BIGINT NOT NULL,
    "digest" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'open',
    "owner" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "resolved_at" TIMESTAMPTZ(3)
);

CREATE INDEX "cases_tenant_id_serial_idx" ON "cases"("tenant_id", "serial");
CREATE INDEX "cases_status_serial_idx" ON "cases"("status", "serial");

CREATE TABLE "case_evidence" (
    "case_id" TEXT NOT NULL PRIMARY KEY REFERENCES "cases"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "tenant_id" TEXT NOT NULL,
    "json" TEXT NOT NULL
);

CREATE TABLE "case_messages" (
    "id" BIGSERIAL NOT NULL PRIMARY KEY,
    "case_id" TEXT NOT NULL REFERENCES "cases"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "tenant_id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "author" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE INDEX "case_messages_case_id_id_idx" ON "case_messages"("case_id", "id");

CREATE TABLE "refunds" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "case_id" TEXT NOT NULL REFERENCES "cases"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "tenant_id" TEXT NOT NULL,
    "amount" BIGINT NOT NULL CHECK (amount > 0),
    "reason" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "requested_by" TEXT NOT NULL,
    "requester_id" TEXT,
    "decided_by" TEXT,
    "decision" TEXT,
    "entry_seq" BIGINT,
    "idempotency_key" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "decided_at" TIMESTAMPTZ(3),

    CHECK ((status = 'posted') = (entry_seq IS NOT NULL))
);

CREATE UNIQUE INDEX "refunds_tenant_id_idempotency_key_key" ON "refunds"("tenant_id", "idempotency_key");
CREATE UNIQUE INDEX "refunds_tenant_id_entry_seq_key" ON "refunds"("tenant_id", "entry_seq");
CREATE INDEX "refunds_case_id_idx" ON "refunds"("case_id");

CALL make_append_only('case_evidence', 'case_messages');
CALL keep_tenants_apart('cases', 'case_evidence', 'case_messages', 'refunds');

CREATE TRIGGER frozen BEFORE UPDATE OF tenant_id, kind, call_ids, "from", "to", top_up_id, calls, amount, digest ON cases
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change('what a case is about is frozen');
CREATE TRIGGER decided_once BEFORE UPDATE OR DELETE ON refunds
  FOR EACH ROW WHEN (OLD.status <> 'pending') EXECUTE FUNCTION refuse_change('the refund is decided');

-- No read for a tenant can reach these rows, whatever it asks for.
CREATE POLICY no_notes ON case_messages AS RESTRICTIVE TO sluice_tenant USING (kind <> 'note');
CREATE POLICY only_posted ON refunds AS RESTRICTIVE TO sluice_tenant USING (status = 'posted');
