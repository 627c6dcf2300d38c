import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api, CREATE_ONLY } from "@/components/data/api";
import { CheckboxField, MultiSelectField, SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords } from "@/components/forms/form-dialog";
import { type Secret, SecretFormDialog } from "@/components/forms/secret-form-dialog";
import { usePageTenant } from "@/components/tenants/use-tenant-id";
import { LabelledOptions } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import type { Channel, ChannelWithSecret } from "@/lib/contracts/channels";
import type { AlertKind } from "@/lib/core/alerts";
import { CHANNEL_LABELS, kindLabels } from "./words";

function secretOf({ secret }: ChannelWithSecret): Secret | undefined {
  const more = (
    <p className="text-muted">Verify each request with it, using any Standard Webhooks library.</p>
  );
  return secret ? { noun: "signing secret", text: secret, more } : undefined;
}

export function ChannelEditor({
  channel: old,
  onClose,
}: {
  channel?: Channel;
  onClose: () => void;
}): ReactNode {
  const tenant = usePageTenant();
  const defaultValues = {
    channel: old?.id ?? "",
    kind: old?.kind ?? "webhook",
    url: (old?.kind === "webhook" && old.url) || "",
    to: old?.to ?? "",
    kinds: (old?.kinds ?? []) as AlertKind[],
    enabled: old?.enabled ?? true,
  };
  const form = useForm({ defaultValues });
  const kind = useWatch({ control: form.control, name: "kind" });

  function save(values: typeof defaultValues): Promise<ChannelWithSecret> {
    const field = kind === "mail" ? "to" : "url";
    const address = old && values[field] === defaultValues[field] ? {} : { [field]: values[field] };
    const request = {
      headers: old ? {} : CREATE_ONLY,
      body: { kind, kinds: values.kinds, enabled: values.enabled, ...address },
    };
    const channel = values.channel.trim();
    return tenant
      ? api.putTenantChannel({ ...request, params: { tenant, channel } })
      : api.putChannel({ ...request, params: { channel } });
  }

  return (
    <SecretFormDialog
      {...editorWords("channel", old?.id)}
      description="It gets the alerts that fire from now on, and is told when they resolve."
      form={form}
      save={save}
      secretOf={secretOf}
      onClose={onClose}
    >
      {!old && (
        <FieldRow>
          <TextField name="channel" label="ID" placeholder="on-call" />
          <SelectField name="kind" label="Kind">
            <LabelledOptions labels={CHANNEL_LABELS} />
          </SelectField>
        </FieldRow>
      )}
      {kind === "mail" && (
        <TextField name="to" label="Address" type="email" hint={tenant && "The address of a member."} />
      )}
      {kind === "webhook" && (
        <TextField
          name="url"
          label="URL"
          placeholder="https://"
          hint={tenant && "It must be public HTTPS."}
        />
      )}
      {kind === "slack" && (
        <TextField
          name="url"
          label="Incoming webhook URL"
          autoComplete="off"
          placeholder={old ? "Leave empty to keep it" : "https://hooks.slack.com/services/…"}
          hint="It is kept encrypted, and never shown again."
        />
      )}
      <MultiSelectField
        name="kinds"
        label="Alerts"
        placeholder="All kinds"
        options={kindLabels(Boolean(tenant))}
      />
      {old && <CheckboxField name="enabled" label="Send alerts to this channel" />}
    </SecretFormDialog>
  );
}

export function RotateDialog({ channel, onClose }: { channel: string; onClose: () => void }): ReactNode {
  const tenant = usePageTenant();
  const form = useForm();

  return (
    <SecretFormDialog
      title={`Rotate the secret of ${channel}?`}
      description="For a day, requests are signed with both the old secret and the new."
      submitLabel="Rotate secret"
      form={form}
      save={() =>
        tenant
          ? api.rotateTenantChannel({ params: { tenant, channel } })
          : api.rotateChannel({ params: { channel } })
      }
      secretOf={secretOf}
      onClose={onClose}
    />
  );
}

export function DeleteDialog({ channel, onClose }: { channel: string; onClose: () => void }): ReactNode {
  const tenant = usePageTenant();
  return (
    <ConfirmDialog
      title={`Delete ${channel}?`}
      description="What is still waiting for it is not sent. Its deliveries stay in the log."
      submitLabel="Delete channel"
      done="Deleted the channel"
      save={() =>
        tenant
          ? api.deleteTenantChannel({ params: { tenant, channel } })
          : api.deleteChannel({ params: { channel } })
      }
      onClose={onClose}
    />
  );
}
