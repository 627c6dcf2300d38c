import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { formatZonedMinute } from "@/components/format/times";
import { SelectField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords, FormDialog } from "@/components/forms/form-dialog";
import { type Secret, SecretFormDialog } from "@/components/forms/secret-form-dialog";
import { changesOf } from "@/components/forms/values";
import { LabelledOptions } from "@/components/ui/controls";
import { Notice } from "@/components/ui/notice";
import { type Key, keyPatch, type NewKey } from "@/lib/contracts/keys";
import { keyBody, KeyFields, keyValues } from "./key-fields";

interface KeyDialogProps {
  tenant: string;
  existing: Key;
  onClose: () => void;
}

const OVERLAPS = {
  0: "At once",
  3600: "In an hour",
  86_400: "In a day",
  [7 * 86_400]: "In 7 days",
  [30 * 86_400]: "In 30 days",
};

export function EditKeyDialog({ tenant, existing, onClose }: KeyDialogProps): ReactNode {
  const form = useForm({ defaultValues: keyValues(existing) });
  return (
    <FormDialog
      wide
      {...editorWords("key", existing.name)}
      description="Changes bind its very next call."
      form={form}
      save={(values) =>
        api.putKey({
          params: { tenant, key: existing.id },
          body: keyPatch.parse(changesOf(keyBody(keyValues(existing)), keyBody(values))),
        })
      }
      onClose={onClose}
    >
      <KeyFields tenant={tenant} />
    </FormDialog>
  );
}

export function RotateKeyDialog({ tenant, existing, onClose }: KeyDialogProps): ReactNode {
  const form = useForm({ defaultValues: { overlapSeconds: "86400" } });

  function secretOf({ secret, oldSecrets }: NewKey): Secret {
    const until = oldSecrets.at(-1)?.until;
    const end = until ? `works until ${formatZonedMinute(until)}` : "no longer works";
    return {
      noun: "key",
      text: secret,
      more: (
        <Notice>
          The secret ending in {existing.hint} {end}.
        </Notice>
      ),
    };
  }
  return (
    <SecretFormDialog
      title={`Rotate ${existing.name}`}
      description="The key gets a new secret, and keeps its scopes, limits, expiry and history."
      submitLabel="Rotate key"
      form={form}
      save={({ overlapSeconds }) =>
        api.rotateKey({
          params: { tenant, key: existing.id },
          body: { overlapSeconds: Number(overlapSeconds) },
        })
      }
      secretOf={secretOf}
      onClose={onClose}
    >
      <SelectField name="overlapSeconds" label="The old secret ends" hint="If it has leaked, end it at once.">
        <LabelledOptions labels={OVERLAPS} />
      </SelectField>
    </SecretFormDialog>
  );
}

export function RevokeKeyDialog({ tenant, existing, onClose }: KeyDialogProps): ReactNode {
  return (
    <ConfirmDialog
      title={`Revoke ${existing.name}?`}
      description={`The next call with the key ending in ${existing.hint} gets 401. This cannot be undone.`}
      submitLabel="Revoke key"
      done="Revoked the key"
      save={() => api.revokeKey({ params: { tenant, key: existing.id } })}
      onClose={onClose}
    />
  );
}
