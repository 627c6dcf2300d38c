import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Menu } from "@/components/ui/menu";
import type { Budget } from "@/lib/contracts/budgets";
import { BudgetDialog, type BudgetOwner, DeleteBudgetDialog } from "./budget-dialog";

export interface BudgetDialogs {
  create: () => void;
  menu: (budget: Budget) => ReactNode;
  /** Draw it outside any form, or submitting it would submit that one too. */
  dialog: ReactNode;
}

export function useBudgetDialogs(owner: BudgetOwner): BudgetDialogs {
  const [dialog, setDialog] = useState<ReactNode>();
  const shared = { owner, onClose: () => setDialog(undefined) };
  function menu(budget: Budget): ReactNode {
    const edit = {
      label: "Edit",
      icon: Pencil,
      onSelect: () => setDialog(<BudgetDialog {...shared} existing={budget} />),
    };
    const remove = {
      label: "Delete",
      icon: Trash2,
      danger: true,
      onSelect: () => setDialog(<DeleteBudgetDialog {...shared} existing={budget} />),
    };
    const inherited = budget.setBy === "plan" && owner.plan === undefined;
    return (
      <Menu
        label={`Actions for ${budget.id}`}
        actions={inherited ? [{ ...edit, label: "Override" }] : [edit, remove]}
      />
    );
  }
  return { create: () => setDialog(<BudgetDialog {...shared} />), menu, dialog };
}
