import type { Change } from "@/lib/audit/change";
import { putPreferences, readPreferences } from "@/lib/catalog/preferences";
import type { AlertRules, AlertRulesInput, RuleKind } from "@/lib/contracts/alert-rules";
import type { AlertChoices, AlertChoicesInput } from "@/lib/contracts/alerts";
import { orCleared } from "@/lib/contracts/patch";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { lockAlone } from "@/lib/stores/locks";
import type { Transaction } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";

export async function readChoices(tx: Transaction, tenantId: string): Promise<AlertChoices> {
  const {
    lowBalance = null,
    muted = [],
    mailPeople = true,
  } = (await tx.alertChoice.findUnique({ where: { tenantId } })) ?? {};
  return { lowBalance: lowBalance === null ? null : formatDecimal(lowBalance), muted, mailPeople };
}

export async function putChoices(
  tx: Transaction,
  tenantId: string,
  input: AlertChoicesInput,
): Promise<Change<AlertChoices>> {
  const subject = `tenants/${tenantId}/alert-choices`;
  await requireTenant(tx, tenantId);
  await lockAlone(tx, subject);
  const before = await readChoices(tx, tenantId);
  const update = {
    lowBalance: typeof input.lowBalance === "string" ? parseDecimal(input.lowBalance) : input.lowBalance,
    muted: orCleared(input.muted, []),
    mailPeople: orCleared(input.mailPeople, true),
  };
  await tx.alertChoice.upsert({ where: { tenantId }, create: { tenantId, ...update }, update });
  const after = await readChoices(tx, tenantId);
  return { result: after, subject, tenantId, before, after, documents: [] };
}

/** Inside a rule too, what is left out keeps its value. */
export async function putRules(tx: Transaction, input: AlertRulesInput): Promise<Change<AlertRules>> {
  await lockAlone(tx, "preferences/alert-rules");
  const rules = await readPreferences(tx, "alert-rules");
  const changed = Object.entries(input).map(([kind, rule]) => [
    kind,
    rule && { ...rules[kind as RuleKind], ...rule },
  ]);
  return putPreferences(tx, "alert-rules", Object.fromEntries(changed));
}
