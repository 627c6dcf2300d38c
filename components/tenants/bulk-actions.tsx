import { Ban, Layers, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { usePlans } from "@/components/data/queries";
import { countOf } from "@/components/format/numbers";
import { namesOf } from "@/components/format/words";
import { IdField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { Button } from "@/components/ui/button";
import { SelectionBar } from "./use-selection";

const ACTIONS = {
  move: {
    icon: Layers,
    label: "Change plan",
    verb: "Move",
    description: "The new plan binds their next call. What each overrides stays overridden.",
  },
  suspend: {
    icon: Ban,
    label: "Suspend",
    verb: "Suspend",
    description: "Their new calls get 403 until you resume them. Running calls finish.",
  },
  resume: {
    icon: Play,
    label: "Resume",
    verb: "Resume",
    description: "Their keys work again from the next call.",
  },
};
type Action = keyof typeof ACTIONS;

interface BulkProps {
  ids: string[];
  onClear: () => void;
}

function BulkDialog({
  action,
  ids,
  onClear,
  onClose,
}: BulkProps & { action: Action; onClose: () => void }): ReactNode {
  const { verb, description } = ACTIONS[action];
  const plans = usePlans();
  const words = `${verb} ${countOf(ids.length, "tenant")}`;
  return (
    <FormDialog
      title={`${words}?`}
      description={description}
      submitLabel={words}
      danger={action === "suspend"}
      form={useForm({ defaultValues: { plan: "" } })}
      save={({ plan }) =>
        api.changeTenants({
          body: { tenants: ids, ...(action === "move" ? { plan } : { suspended: action === "suspend" }) },
        })
      }
      done={({ changed }) => `Changed ${countOf(changed, "tenant")}`}
      onSaved={() => {
        onClose();
        onClear();
      }}
      onClose={onClose}
    >
      {action === "move" && <IdField name="plan" label="Plan" query={plans} />}
      <p className="font-mono text-xs wrap-anywhere text-muted">{namesOf(ids)}</p>
    </FormDialog>
  );
}

export function BulkActions(props: BulkProps): ReactNode {
  const [action, setAction] = useState<Action>();
  return (
    <>
      <SelectionBar count={props.ids.length} onClear={props.onClear}>
        {Object.entries(ACTIONS).map(([name, { icon: Icon, label }]) => (
          <Button key={name} onClick={() => setAction(name as Action)}>
            <Icon /> {label}
          </Button>
        ))}
      </SelectionBar>
      {action && <BulkDialog {...props} action={action} onClose={() => setAction(undefined)} />}
    </>
  );
}
