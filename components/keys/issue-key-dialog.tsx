import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { SecretFormDialog } from "@/components/forms/secret-form-dialog";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { keyInput, type NewKey } from "@/lib/contracts/keys";
import { keyBody, KeyFields, keyValues } from "./key-fields";
import { SnippetPicker } from "./snippet-picker";
import { useCallableModels } from "./use-callable-models";

interface IssueKeyProps {
  tenant: { id: string; name?: string | null };
  onClose: () => void;
}

export function IssueKeyDialog({ tenant, onClose }: IssueKeyProps): ReactNode {
  const form = useForm({ defaultValues: keyValues() });
  const models = useCallableModels(tenant.id).data ?? [];

  const firstCall = (issued: NewKey): ReactNode =>
    (issued.endpoints?.includes("generation") ?? true) && (
      <div className="flex flex-col gap-2">
        <h3 className="font-medium">Make a first call</h3>
        <SnippetPicker
          secret={issued.secret}
          models={models.filter(({ model }) => issued.models?.includes(model) ?? true)}
        />
      </div>
    );
  return (
    <SecretFormDialog
      wide
      title="Issue a key"
      description={`Calls made with it are charged to ${tenant.name ?? tenant.id}.`}
      submitLabel="Issue key"
      form={form}
      save={(values) =>
        api.createKey({ params: { tenant: tenant.id }, body: keyInput.parse(keyBody(values)) })
      }
      secretOf={(issued) => ({ noun: "key", text: issued.secret, more: firstCall(issued) })}
      onClose={onClose}
    >
      <KeyFields tenant={tenant.id} />
    </SecretFormDialog>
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
