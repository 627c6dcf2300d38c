import { isDeepStrictEqual } from "node:util";
import type { Change } from "@/lib/audit/change";
import { MOST_BUDGETS, type BudgetInput } from "@/lib/contracts/budgets";
import { SluiceError, within } from "@/lib/core/errors";
import { groupBy } from "@/lib/core/lists";
import type { Transaction } from "@/lib/stores/postgres";
import { insertRows } from "@/lib/stores/rows";
import { budgetAfter, changeOf, pathOf, requireSubject, type BudgetFields, type Owner } from "./budgets";

export interface BudgetsOfOwner {
  owner: Owner;
  /** Null deletes one. */
  budgets: Record<string, BudgetInput | null>;
}

/** Needs `lockTenants`, and owners that exist. Tenants' own budgets are neither replaced nor deleted. */
export async function putBudgets(tx: Transaction, wanted: BudgetsOfOwner[]): Promise<Change<unknown>[]> {
  const held = groupBy(await tx.budget.findMany(), pathOf);
  const outdated: number[] = [];
  const written: BudgetFields[] = [];
  const changes: Change<unknown>[] = [];
  const knownModels = new Set<string | null>();

  for (const { owner, budgets } of wanted) {
    const path = pathOf(owner).replaceAll("/", ".");
    const rows = held.get(pathOf(owner)) ?? [];
    let count = rows.filter(({ setBy }) => setBy === owner.by).length;
    for (const [id, input] of Object.entries(budgets)) {
      const current = rows.find((row) => row.id === id) ?? null;
      await within(`${path}.${id}`, async () => {
        if (current?.setBy === "tenant") {
          if (input)
            throw new SluiceError("conflict", "The tenant has its own budget of this id. Use another.");
          return;
        }
        const row = input && budgetAfter(owner, id, current, input);
        const change = changeOf(owner, id, null, current, row);
        if (isDeepStrictEqual(change.before, change.after)) return;
        if (row && !(row.per === "model" && knownModels.has(row.only))) await requireSubject(tx, owner, row);
        if (row?.per === "model") knownModels.add(row.only);
        if (current) outdated.push(current.serial);
        if (row) written.push(row);
        count += (row ? 1 : 0) - (current ? 1 : 0);
        changes.push(change);
      });
    }
    if (count > MOST_BUDGETS)
      throw new SluiceError(
        "conflict",
        `${path} would come to ${count}, and ${MOST_BUDGETS} is the most.`,
        path,
      );
  }
  await tx.$executeRaw`DELETE FROM budgets WHERE serial = ANY (${outdated}::int[])`;
  await insertRows(tx, "budgets", written);
  return changes;
}
