CREATE TABLE "refusal_samples" (
    "id" UUID NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "key_id" TEXT,
    "model" TEXT,
    "end_user" TEXT,
    "message" TEXT NOT NULL,
    "param" TEXT,
    "retry_at" TIMESTAMPTZ(3),

    CONSTRAINT "refusal_samples_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "favours" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "size" BIGINT NOT NULL,
    "person" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "favours_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "refusal_samples_tenant_id_code_idx" ON "refusal_samples"("tenant_id", "code");
CREATE INDEX "favours_tenant_id_created_at_idx" ON "favours"("tenant_id", "created_at");
CREATE INDEX "favours_person_created_at_idx" ON "favours"("person", "created_at");

CALL keep_tenants_apart('refusal_samples', 'favours');
CALL make_append_only('favours');
