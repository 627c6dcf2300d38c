import { db } from "@/lib/stores/postgres";

export type SetClock = (timeMs: number) => Promise<void>;

const REMOVE = "DROP SCHEMA IF EXISTS demo_clock CASCADE";

const INSTALL = `
  DO $install$
  DECLARE dated record;
  BEGIN
    CREATE SCHEMA demo_clock;
    CREATE TABLE demo_clock.reading AS SELECT now() AS at;
    FOR dated IN
      SELECT table_name, column_name FROM information_schema.columns
      JOIN information_schema.tables USING (table_schema, table_name)
      WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND column_name IN ('created_at', 'effective_from')
    LOOP
      EXECUTE format(
        'CREATE OR REPLACE FUNCTION demo_clock.%1$I() RETURNS trigger LANGUAGE plpgsql AS '
        '$$BEGIN NEW.%1$I := (SELECT at FROM demo_clock.reading); RETURN NEW; END$$', dated.column_name);
      EXECUTE format(
        'CREATE TRIGGER %1$I BEFORE INSERT ON %2$I FOR EACH ROW EXECUTE FUNCTION demo_clock.%1$I()',
        dated.column_name, dated.table_name);
    END LOOP;
  END $install$`;

/**
 * While `work` runs, new rows are dated by a clock that it sets. That is done by triggers in the demo's own
 * database, so that the product needs no way to backdate a ledger entry or an audit row.
 */
export async function inThePast(work: (setClock: SetClock) => Promise<void>): Promise<void> {
  await db().$executeRawUnsafe(REMOVE);
  await db().$executeRawUnsafe(INSTALL);
  await work(async (timeMs) => {
    await db().$executeRaw`UPDATE demo_clock.reading SET at = ${new Date(timeMs)}`;
  });
  await db().$executeRawUnsafe(REMOVE);
}
