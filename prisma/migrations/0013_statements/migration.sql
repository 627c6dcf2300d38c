CREATE TABLE "months" (
    "id" TEXT NOT NULL,
    "starts_at" TIMESTAMPTZ(3) NOT NULL,
    "ends_at" TIMESTAMPTZ(3) NOT NULL,
    "time_zone" TEXT NOT NULL,
    "closed_at" TIMESTAMPTZ(3),
    "issued_through" TEXT,

    CONSTRAINT "months_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "summary_marks" (
    "tenant_id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "summary_marks_pkey" PRIMARY KEY ("tenant_id")
) WITH (fillfactor = 70);

CREATE TABLE "statement_sums" (
    "tenant_id" TEXT NOT NULL,
    "month" TEXT NOT NULL,
    "period" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "detail" TEXT NOT NULL,
    "amount" DECIMAL NOT NULL,
    "calls" BIGINT NOT NULL,
    "input_tokens" BIGINT NOT NULL,
    "output_tokens" BIGINT NOT NULL,

    CONSTRAINT "statement_sums_pkey" PRIMARY KEY ("tenant_id","month","period","kind","detail")
) WITH (fillfactor = 80);

CREATE TABLE "grant_sums" (
    "grant_id" TEXT NOT NULL,
    "remaining" BIGINT NOT NULL,

    CONSTRAINT "grant_sums_pkey" PRIMARY KEY ("grant_id")
) WITH (fillfactor = 80);

CREATE TABLE "credit_sums" (
    "month" TEXT NOT NULL,
    "pool" TEXT NOT NULL,
    "movement" TEXT NOT NULL,
    "amount" DECIMAL NOT NULL,

    CONSTRAINT "credit_sums_pkey" PRIMARY KEY ("month","pool","movement")
);

CREATE TABLE "statements" (
    "tenant_id" TEXT NOT NULL,
    "month" TEXT NOT NULL,
    "plan_id" TEXT NOT NULL,
    "document" JSONB NOT NULL,

    CONSTRAINT "statements_pkey" PRIMARY KEY ("tenant_id","month")
);

CREATE TABLE "adjustment_sums" (
    "tenant_id" TEXT NOT NULL,
    "entry_seq" BIGINT NOT NULL,
    "first_call" UUID NOT NULL,
    "model" TEXT NOT NULL,
    "effective_at" TIMESTAMPTZ(3) NOT NULL,
    "amount" BIGINT NOT NULL,

    CONSTRAINT "adjustment_sums_pkey" PRIMARY KEY ("tenant_id","entry_seq","first_call","model")
);

CREATE INDEX "adjustment_sums_effective_at_idx" ON "adjustment_sums"("effective_at");

CREATE INDEX "statements_month_tenant_id_plan_id_idx" ON "statements"("month", "tenant_id", "plan_id");

CALL make_append_only('statements');

CALL keep_tenants_apart('summary_marks', 'statement_sums', 'adjustment_sums', 'statements');
