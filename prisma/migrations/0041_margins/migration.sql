CREATE TABLE "margin_sums" (
    "month" TEXT NOT NULL,
    "tenant_id" TEXT COLLATE "C" NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,
    "calls" BIGINT NOT NULL,
    "charge" DECIMAL NOT NULL,
    "cost" DECIMAL NOT NULL,

    CONSTRAINT "margin_sums_pkey" PRIMARY KEY ("month","tenant_id")
);

CALL keep_tenants_apart('margin_sums');
