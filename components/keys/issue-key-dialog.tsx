import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { FormDialog } from "@/components/forms/form-dialog";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { useOpener } from "@/components/ui/dialog";
import { keyInput, type NewKey } from "@/lib/contracts/keys";
import { keyBody, KeyFields, keyValues } from "./key-fields";
import { SecretDialog } from "./secret-dialog";
import { SnippetPicker } from "./snippet-picker";
import { useCallableModels } from "./use-callable-models";

interface IssueKeyProps {
  tenant: { id: string; name?: string | null };
  onClose: () => void;
}

export function IssueKeyDialog({ tenant, onClose }: IssueKeyProps): ReactNode {
  const form = useForm({ defaultValues: keyValues() });
  const models = useCallableModels(tenant.id).data ?? [];
  const [issued, setIssued] = useState<NewKey>();
  const opener = useOpener();
  if (issued) {
    const allowed = models.filter(({ model }) => issued.models?.includes(model) ?? true);
    return (
      <SecretDialog opener={opener} secret={issued.secret} onClose={onClose}>
        {(issued.endpoints?.includes("generation") ?? true) && (
          <div className="flex flex-col gap-2">
            <h3 className="font-medium">Make a first call</h3>
            <SnippetPicker secret={issued.secret} models={allowed} />
          </div>
        )}
      </SecretDialog>
    );
  }
  return (
    <FormDialog
      wide
      title="Issue a key"
      description={`Calls made with it are charged to ${tenant.name ?? tenant.id}.`}
      submitLabel="Issue key"
      form={form}
      save={(values) =>
        api.createKey({ params: { tenant: tenant.id }, body: keyInput.parse(keyBody(values)) })
      }
      onSaved={setIssued}
      onClose={onClose}
    >
      <KeyFields tenant={tenant.id} />
    </FormDialog>
  );
}

/** For the portal. The console has it in each tenant's header. */
export function IssueKeyButton(): ReactNode {
  const id = useTenantId();
  const [open, setOpen] = useState(false);
  return (
    <Permitted to="keys:write">
      <Button variant="primary" onClick={() => setOpen(true)}>
        <KeyRound /> Issue key
      </Button>
      {open && <IssueKeyDialog tenant={{ id }} onClose={() => setOpen(false)} />}
    </Permitted>
  );
}
