import type { ReactNode } from "react";
import { useController, useForm } from "react-hook-form";
import { usePrincipal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { SelectField, TextField } from "@/components/forms/fields";
import { type Secret, SecretFormDialog } from "@/components/forms/secret-form-dialog";
import { Button } from "@/components/ui/button";
import { Checkbox, Options } from "@/components/ui/controls";
import { CodeBlock } from "@/components/ui/copy";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import type { Permission } from "@/lib/contracts/permissions";
import { API_PREFIX } from "@/lib/contracts/route";
import { grantableScopes, type NewToken, tokenInput } from "@/lib/contracts/tokens";

const LIFETIMES_IN_DAYS = [7, 30, 90, 365];

const subjectOf = (scope: Permission): string => scope.split(":")[0]!;

function ScopeFields({ tenant }: { tenant?: string }): ReactNode {
  const offered = grantableScopes(usePrincipal(), tenant);
  const { field, fieldState } = useController<{ scopes: Permission[] }, "scopes">({ name: "scopes" });
  const toggle = (scope: Permission, on: boolean): void =>
    field.onChange(offered.filter((each) => (each === scope ? on : field.value.includes(each))));
  return (
    <FieldGroup title="Scopes" hint="It can do these for as long as you can.">
      <div className="flex gap-2">
        <Button
          className="h-7"
          onClick={() => field.onChange(offered.filter((each) => each.endsWith(":read")))}
        >
          Read only
        </Button>
        <Button className="h-7" onClick={() => field.onChange([])}>
          None
        </Button>
      </div>
      {fieldState.error && (
        <p role="alert" className="text-xs text-bad">
          {fieldState.error.message}
        </p>
      )}
      <div className="gap-x-8 sm:columns-2">
        {[...new Set(offered.map(subjectOf))].sort().map((subject) => (
          <div key={subject} className="flex break-inside-avoid items-start gap-3 border-b py-1.5">
            <span className="w-26 shrink-0 font-mono text-xs leading-5">{subject}</span>
            <div className="flex flex-wrap gap-x-3 gap-y-1">
              {offered
                .filter((scope) => subjectOf(scope) === subject)
                .map((scope) => (
                  <Checkbox
                    key={scope}
                    name="scopes"
                    label={scope.slice(subject.length + 1)}
                    aria-label={scope}
                    checked={field.value.includes(scope)}
                    onChange={({ target }) => toggle(scope, target.checked)}
                  />
                ))}
            </div>
          </div>
        ))}
      </div>
    </FieldGroup>
  );
}

function secretOf({ secret }: NewToken): Secret {
  const example = `curl ${location.origin}${API_PREFIX}/principal \\\n  -H 'Authorization: Bearer ${secret}'`;
  return { noun: "token", text: secret, more: <CodeBlock label="Example" code={example} /> };
}

export function NewTokenDialog({ tenant, onClose }: { tenant?: string; onClose: () => void }): ReactNode {
  const form = useForm({ defaultValues: { name: "", expiresInDays: "30", scopes: [] } });

  return (
    <SecretFormDialog
      wide
      title="New API token"
      description="For scripts that use the management API. It cannot call models."
      submitLabel="Create token"
      form={form}
      save={(values) => {
        const body = tokenInput.parse({ ...values, expiresInDays: Number(values.expiresInDays) });
        return tenant ? api.createTenantToken({ params: { tenant }, body }) : api.createToken({ body });
      }}
      secretOf={secretOf}
      onClose={onClose}
    >
      <FieldRow>
        <TextField name="name" label="Name" placeholder="nightly export" />
        <SelectField name="expiresInDays" label="Expires">
          <Options values={LIFETIMES_IN_DAYS} labelOf={(days) => `In ${days} days`} />
        </SelectField>
      </FieldRow>
      <ScopeFields tenant={tenant} />
    </SecretFormDialog>
  );
}
