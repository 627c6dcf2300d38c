import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Menu } from "@/components/ui/menu";
import { useDialog } from "@/components/ui/use-dialog";
import type { Budget } from "@/lib/contracts/budgets";
import { BudgetDialog, type BudgetOwner, DeleteBudgetDialog } from "./budget-dialog";

export interface BudgetDialogs {
  create: () => void;
  menu: (budget: Budget) => ReactNode;
  /** Draw it outside any form, or submitting it would submit that one too. */
  dialog: ReactNode;
}

export function useBudgetDialogs(owner: BudgetOwner): BudgetDialogs {
  const [dialog, opener] = useDialog();
  function menu(existing: Budget): ReactNode {
    const inherited = existing.setBy === "plan" && owner.plan === undefined;
    return (
      <Menu
        label={`Actions for ${existing.id}`}
        actions={[
          {
            label: inherited ? "Override" : "Edit",
            icon: Pencil,
            onSelect: opener(BudgetDialog, { owner, existing }),
          },
          !inherited && {
            label: "Delete",
            icon: Trash2,
            danger: true,
            onSelect: opener(DeleteBudgetDialog, { owner, existing }),
          },
        ]}
      />
    );
  }
  return { create: opener(BudgetDialog, { owner }), menu, dialog };
}
