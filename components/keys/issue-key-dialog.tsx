import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api } from "@/components/data/api";
import { CheckboxField, LimitFields, TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { limitsBody, limitValues } from "@/components/forms/values";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/copy";
import { Dialog, DialogBody, DialogFooter, type DialogProps, useOpener } from "@/components/ui/dialog";
import { keyInput, type NewKey } from "@/lib/contracts/keys";
import { LIMIT_NAMES } from "@/lib/core/limits";
import { type CallableModel, FirstCall, useCallableModels } from "./first-call";

interface SecretDialogProps extends Pick<DialogProps, "opener" | "onClose"> {
  secret: string;
  models: CallableModel[];
}

function SecretDialog({ secret, models, opener, onClose }: SecretDialogProps): ReactNode {
  return (
    <Dialog
      wide
      guarded
      opener={opener}
      title="Copy the key now"
      description="Sluice keeps only its hash, so this is the one time that it is shown."
      onClose={onClose}
    >
      <DialogBody>
        <CodeBlock label="Secret" code={secret} />
        <FirstCall secret={secret} models={models} />
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}

export function IssueKeyDialog({ tenant, onClose }: TenantDialogProps): ReactNode {
  const form = useForm({ defaultValues: { name: "", limited: false, limits: limitValues(LIMIT_NAMES) } });
  const showLimits = useWatch({ control: form.control, name: "limited" });
  const models = useCallableModels(tenant.plan);
  const [issued, setIssued] = useState<NewKey>();
  const opener = useOpener();
  if (issued)
    return <SecretDialog opener={opener} secret={issued.secret} models={models} onClose={onClose} />;
  return (
    <FormDialog
      wide
      title="Issue a key"
      description={`Calls made with it are charged to ${tenant.name ?? tenant.id}.`}
      submitLabel="Issue key"
      form={form}
      save={({ name, limited, limits }) =>
        api.createKey({
          params: { tenant: tenant.id },
          body: keyInput.parse({ name, limits: limited ? limitsBody(limits) : undefined }),
        })
      }
      onSaved={setIssued}
      onClose={onClose}
    >
      <TextField name="name" label="Name" placeholder="backend" />
      <CheckboxField name="limited" label="Give this key limits of its own" />
      {showLimits && <LimitFields hint="The tenant's limits apply as well." />}
    </FormDialog>
  );
}
