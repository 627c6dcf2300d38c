import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api, CREATE_ONLY } from "@/components/data/api";
import { CheckboxField, MultiSelectField, SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords, FormDialog } from "@/components/forms/form-dialog";
import { SecretDialog } from "@/components/keys/secret-dialog";
import { useOpener } from "@/components/ui/dialog";
import { FieldRow } from "@/components/ui/field";
import { type Channel, CHANNEL_KINDS, type ChannelWithSecret } from "@/lib/contracts/channels";
import type { AlertKind } from "@/lib/core/alerts";
import { CHANNEL_LABELS, kindLabels, useOwner } from "./owner";

/** Closes, or first shows a secret that came with the answer. */
function useSecret(onClose: () => void): { shown: ReactNode; onSaved: (saved: ChannelWithSecret) => void } {
  const [secret, setSecret] = useState<string>();
  const opener = useOpener();
  const shown = secret && (
    <SecretDialog title="Copy the signing secret now" secret={secret} opener={opener} onClose={onClose}>
      <p className="text-muted">Verify each request with it, using any Standard Webhooks library.</p>
    </SecretDialog>
  );
  return { shown, onSaved: (saved) => (saved.secret ? setSecret(saved.secret) : onClose()) };
}

export function ChannelEditor({
  channel: old,
  onClose,
}: {
  channel?: Channel;
  onClose: () => void;
}): ReactNode {
  const tenant = useOwner();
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
  const { shown, onSaved } = useSecret(onClose);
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
  if (shown) return shown;
  return (
    <FormDialog
      {...editorWords("channel", old?.id)}
      description="It gets the alerts that fire from now on, and is told when they resolve."
      form={form}
      save={save}
      onSaved={onSaved}
      onClose={onClose}
    >
      {!old && (
        <FieldRow>
          <TextField name="channel" label="ID" placeholder="on-call" />
          <SelectField name="kind" label="Kind">
            {CHANNEL_KINDS.map((each) => (
              <option key={each} value={each}>
                {CHANNEL_LABELS[each]}
              </option>
            ))}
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
    </FormDialog>
  );
}

export function RotateDialog({ channel, onClose }: { channel: string; onClose: () => void }): ReactNode {
  const tenant = useOwner();
  const form = useForm();
  const { shown, onSaved } = useSecret(onClose);
  if (shown) return shown;
  return (
    <FormDialog
      title={`Rotate the secret of ${channel}?`}
      description="For a day, requests are signed with both the old secret and the new."
      submitLabel="Rotate secret"
      form={form}
      save={() =>
        tenant
          ? api.rotateTenantChannel({ params: { tenant, channel } })
          : api.rotateChannel({ params: { channel } })
      }
      onSaved={onSaved}
      onClose={onClose}
    />
  );
}

export function DeleteDialog({ channel, onClose }: { channel: string; onClose: () => void }): ReactNode {
  const tenant = useOwner();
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
