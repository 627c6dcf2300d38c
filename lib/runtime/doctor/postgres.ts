import type { Client } from "pg";
import { monthAt, monthIn } from "@/lib/core/months";
import { partitionOf } from "@/lib/usage/partitions";
import { OLDEST_MAJOR } from "../stores/private-postgres";
import { checkClock, fault, named, orOk, warning, type Finding } from "./findings";

const CONNECTIONS_PER_PROCESS = 32;
const FEWEST_FREE = 5;

type ServerSettings = Record<string, string>;

export async function readServerSettings(client: Client): Promise<ServerSettings> {
  const { rows } = await client.query<{ name: string; setting: string }>(
    "SELECT name, setting FROM pg_settings",
  );
  return Object.fromEntries(rows.map(({ name, setting }) => [name, setting]));
}

export function checkServer(server: ServerSettings): Finding[] {
  const version = server.server_version!.split(" ")[0]!;
  return orOk(
    [
      parseInt(version) < OLDEST_MAJOR &&
        fault(`${version} is too old. Upgrade to ${OLDEST_MAJOR} or later.`),
      server.transaction_read_only === "on" &&
        fault(
          "It takes no writes. Point DATABASE_URL at the primary, with default_transaction_read_only off.",
        ),
    ],
    `${version}.`,
  );
}

/** Not synchronous_commit, which Sluice turns on for its own connections. */
export function checkDurability(server: ServerSettings): Finding[] {
  return orOk(
    [
      server.fsync === "off" && fault("fsync is off, so a power cut can destroy the ledger. Turn it on."),
      server.full_page_writes === "off" &&
        warning("full_page_writes is off. Turn it on, unless the storage never tears a page."),
      server.autovacuum === "off" && warning("autovacuum is off, so busy tables only grow. Turn it on."),
    ],
    "Commits wait for the disk.",
  );
}

export async function checkConnections(client: Client, server: ServerSettings): Promise<Finding[]> {
  const { rows } = await client.query("SELECT sum(numbackends)::int AS used FROM pg_stat_database");
  const most = Number(server.max_connections) - Number(server.superuser_reserved_connections);
  const free = most - rows[0].used;
  const use = `${rows[0].used} of ${most} are in use`;
  const advice = `${use}, and a process may open ${CONNECTIONS_PER_PROCESS}. Raise max_connections, or put PgBouncer in front.`;
  return orOk(
    [free < FEWEST_FREE ? fault(advice) : free < CONNECTIONS_PER_PROCESS && warning(advice)],
    `${use}.`,
  );
}

export function checkPostgresClock(client: Client): Promise<Finding[]> {
  const now = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS ms";
  return checkClock(async () => (await client.query(now)).rows[0].ms);
}

export async function checkRowSecurity(client: Client): Promise<Finding[]> {
  const { rows: roles } = await client.query(`
    SELECT rolsuper OR rolbypassrls AS bypasses, pg_has_role(oid, 'MEMBER') AS usable
    FROM pg_roles WHERE rolname = 'sluice_tenant'`);
  const [role] = roles;
  if (!role?.usable)
    return [
      fault("The user in DATABASE_URL lacks the role sluice_tenant. Create it, and GRANT it to that user."),
    ];
  const { rows } = await client.query<{ name: string; enabled: boolean; guarded: boolean }>(`
    SELECT relname AS name, relrowsecurity AS enabled,
      EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'own_rows')
        AND has_table_privilege('sluice_tenant', c.oid, 'SELECT') AS guarded
    FROM pg_class c WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p')
      AND (relname = 'tenants' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id'))
    ORDER BY 1`);
  const off = rows.filter(({ enabled }) => !enabled).map(({ name }) => name);
  const bare = rows.filter(({ enabled, guarded }) => enabled && !guarded).map(({ name }) => name);
  return orOk(
    [
      role.bypasses &&
        fault("Tenants' role bypasses it. Run: ALTER ROLE sluice_tenant NOSUPERUSER NOBYPASSRLS"),
      off.length > 0 &&
        fault(`It is off for ${named(off)}. For each, run: ALTER TABLE name ENABLE ROW LEVEL SECURITY`),
      bare.length > 0 &&
        fault(
          `The policy or grant is missing for ${named(bare)}. For each, drop any policy own_rows and run: CALL keep_tenants_apart('name')`,
        ),
    ],
    `It guards all ${rows.length} tables of tenants' rows.`,
  );
}

/** A missing one is no fault, since booking makes the one that it needs. */
export async function checkPartitions(client: Client): Promise<Finding[]> {
  const { rows } = await client.query<{ name: string; attached: boolean }>(`
    SELECT relname AS name, relispartition AS attached FROM pg_class
    WHERE relnamespace = 'partitions'::regnamespace AND relkind = 'r' AND relname ~ '^calls_\\d{4}_\\d\\d$' ORDER BY 1`);
  const { rows: rights } = await client.query(`
    SELECT has_schema_privilege('partitions', 'CREATE') AND pg_has_role(relowner, 'USAGE') AS owns
    FROM pg_class WHERE oid = 'calls'::regclass`);
  const next = partitionOf(monthAt(monthIn(monthAt(Date.now(), "UTC"), "UTC").endMs, "UTC"));
  const detached = rows.filter(({ attached }) => !attached).map(({ name }) => `partitions.${name}`);
  return orOk(
    [
      !rights[0].owns &&
        fault(
          "No month can be added. Make the user in DATABASE_URL the owner of calls and of the schema partitions.",
        ),
      !rows.some(({ name }) => `partitions.${name}` === next) &&
        warning(`${next} is not made yet. Check that a worker runs, and read its log.`),
      detached.length > 0 &&
        fault(
          `Calls cannot be read from or booked to ${named(detached)}. Attach each to the table calls again.`,
        ),
    ],
    `Calls have ${rows.length}, the next month's among them.`,
  );
}
