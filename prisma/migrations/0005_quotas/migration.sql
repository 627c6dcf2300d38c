CREATE TABLE "boosts" (
    "id" TEXT NOT NULL,
    "tenant_id" TEXT NOT NULL REFERENCES "tenants"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "limits" JSONB NOT NULL,
    "reason" TEXT NOT NULL,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_by" TEXT,
    "ended_at" TIMESTAMPTZ(3),

    CONSTRAINT "boosts_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "enforcements" (
    "id" SERIAL NOT NULL,
    "created_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "undone_by" TEXT,
    "undone_at" TIMESTAMPTZ(3),

    CONSTRAINT "enforcements_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "enforced_tenants" (
    "enforcement_id" INTEGER NOT NULL REFERENCES "enforcements"("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    "tenant_id" TEXT NOT NULL,
    "before" JSONB NOT NULL,
    "after" JSONB NOT NULL,

    CONSTRAINT "enforced_tenants_pkey" PRIMARY KEY ("enforcement_id", "tenant_id")
);

CREATE INDEX "boosts_tenant_id_expires_at_idx" ON "boosts"("tenant_id", "expires_at");

CALL keep_tenants_apart('boosts', 'enforced_tenants');

-- In the database, so that no writer can change a row and leave its version behind.
CREATE FUNCTION raise_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.version := OLD.version + 1;
  RETURN NEW;
END $$;

CREATE TRIGGER raise_version BEFORE UPDATE ON tenants
  FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW) EXECUTE FUNCTION raise_version();
CREATE TRIGGER raise_version BEFORE UPDATE ON plans
  FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW) EXECUTE FUNCTION raise_version();
