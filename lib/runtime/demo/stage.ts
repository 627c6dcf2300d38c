import type { Change } from "@/lib/audit/change";
import type { OperatorRole, TenantRole } from "@/lib/contracts/permissions";
import type { ChangeRoute } from "@/lib/contracts/route";
import { routes } from "@/lib/contracts/routes";
import type { TenantInput } from "@/lib/contracts/tenants";
import type { Limits } from "@/lib/core/limits";
import { DAY_MS } from "@/lib/core/time";
import { recordChange } from "@/lib/publishing/commit";
import { db, type Transaction } from "@/lib/stores/postgres";
import { createKey } from "@/lib/tenants/keys";
import { putTenant } from "@/lib/tenants/tenants";
import type { DemoState } from "./folder";
import { TENANTS, type DemoTenant } from "./tenants";

/** A small demo tells the same stories in less time, with fewer tenants. */
const SIZES = {
  full: { tenants: TENANTS.length, storyDayMs: DAY_MS },
  small: { tenants: 8, storyDayMs: DAY_MS / 30 },
};

export const HISTORY_DAYS = 90;

export const emailOf = (role: string): string => `${role}@example.com`;

/** What stories act on. */
export class Stage {
  readonly tenants: DemoTenant[];

  constructor(
    readonly state: DemoState,
    readonly password: string,
  ) {
    this.tenants = TENANTS.slice(0, SIZES[state.size].tenants);
  }

  /** Stories count days back from the first start, so later times are negative. */
  daysAgo(timeMs: number): number {
    return (this.state.originMs - timeMs) / SIZES[this.state.size].storyDayMs;
  }

  timeOf(daysAgo: number): number {
    return Math.round(this.state.originMs - daysAgo * SIZES[this.state.size].storyDayMs);
  }

  putTenant(id: string, input: TenantInput): Promise<unknown> {
    return this.change("admin", routes.putTenant, (tx) => putTenant(tx, id, input));
  }

  async addKey(tenant: string, name: string, limits: Limits | null = null): Promise<void> {
    const body = routes.createKey.body.parse({ name, limits });
    const { id, secret } = await this.change("admin", routes.createKey, (tx) => createKey(tx, tenant, body));
    this.state.keys.push({ tenant, name, id, secret });
  }

  /** Makes a change as the route would, audit row included. The worker publishes it. */
  change<T>(
    by: OperatorRole | TenantRole | "system",
    { action }: Pick<ChangeRoute, "action">,
    make: (tx: Transaction) => Promise<Change<T>>,
  ): Promise<T> {
    const actor = by === "system" ? by : `user:${emailOf(by)}`;
    return db().$transaction(async (tx) => recordChange(tx, { actor, action }, await make(tx)));
  }
}
