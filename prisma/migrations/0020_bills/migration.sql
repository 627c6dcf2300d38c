CREATE TABLE "provider_costs" (
    "day" DATE NOT NULL,
    "provider" TEXT NOT NULL,
    "provider_model" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "class" TEXT NOT NULL,
    "quantity" BIGINT NOT NULL,
    "cost" DECIMAL NOT NULL,
    "lowest" DECIMAL,
    "highest" DECIMAL,
    "calls" BIGINT NOT NULL,
    "estimated" BIGINT NOT NULL,
    "lost" BIGINT NOT NULL,
    "guessed_cost" DECIMAL NOT NULL,
    "worst_cost" DECIMAL NOT NULL,

    CONSTRAINT "provider_costs_pkey" PRIMARY KEY ("day","provider","provider_model","model","class")
) WITH (fillfactor = 70);

CREATE TABLE "bills" (
    "day" DATE NOT NULL,
    "provider" TEXT NOT NULL,
    "origin" TEXT NOT NULL,
    "billed" DECIMAL NOT NULL,
    "lines" JSONB NOT NULL,
    "read_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "bills_pkey" PRIMARY KEY ("day","provider")
);

CREATE TABLE "bill_sources" (
    "provider_id" TEXT NOT NULL,
    "admin_key" TEXT NOT NULL,
    "projects" TEXT[],
    "pull_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "pulled_at" TIMESTAMPTZ(3),
    "failure" TEXT,

    CONSTRAINT "bill_sources_pkey" PRIMARY KEY ("provider_id")
);

ALTER TABLE "bill_sources" ADD CONSTRAINT "bill_sources_provider_id_fkey" FOREIGN KEY ("provider_id") REFERENCES "providers"("id") ON DELETE CASCADE ON UPDATE CASCADE;
