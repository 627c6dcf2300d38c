import { hashPassword } from "@/lib/api/passwords";
import { OPERATOR_ROLES, TENANT_ROLES } from "@/lib/contracts/permissions";
import { newId } from "@/lib/core/ids";
import { db } from "@/lib/stores/postgres";
import { emailOf, HISTORY_DAYS, type Stage } from "../stage";
import type { Story } from "../story";
import { FLAGSHIP, NOISY } from "../tenants";

async function addPeople({ password }: Stage): Promise<void> {
  const passwordHash = await hashPassword(password);
  const person = (role: string): Record<"id" | "email" | "name" | "passwordHash", string> => ({
    id: newId("user"),
    email: emailOf(role),
    name: `Demo ${role}`,
    passwordHash,
  });
  await db().user.createMany({ data: OPERATOR_ROLES.map((role) => ({ ...person(role), role })) });
  for (const role of TENANT_ROLES) {
    // One of them belongs to two tenants.
    const create = (role === "developer" ? [FLAGSHIP, NOISY] : [FLAGSHIP]).map((tenantId) => ({
      tenantId,
      role,
    }));
    await db().user.create({ data: { ...person(role), memberships: { create } } });
  }
}

export const people: Story = {
  events: (stage) => [{ daysAgo: HISTORY_DAYS, happen: () => addPeople(stage) }],
};
