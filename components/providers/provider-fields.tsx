import type { ChangeEvent, ReactNode } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { CheckboxField, SelectField, TextField } from "@/components/forms/fields";
import { LabelledOptions, Options } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import { Fold } from "@/components/ui/fold";
import { BATCH_VENDORS, DEFAULT_PROVIDER_OPTIONS, type Vendor, VENDORS } from "@/lib/contracts/documents";
import { OUTPUT_CAP_FIELDS, type Provider } from "@/lib/contracts/providers";
import { PRESETS, PROTOCOL_LABELS } from "./presets";
import type { ProviderValues } from "./provider-values";
import { SharingFields } from "./sharing-fields";

function ConnectionFields(): ReactNode {
  return (
    <Fold title="Connection" summary="Timeouts, batches, and quirks of compatible servers">
      <FieldRow columns={3}>
        <TextField
          name="options.headersTimeoutMs"
          label="Timeout for headers"
          unit="ms"
          inputMode="numeric"
        />
        <TextField name="options.idleTimeoutMs" label="Timeout when idle" unit="ms" inputMode="numeric" />
        <TextField name="options.totalTimeoutMs" label="Timeout in total" unit="ms" inputMode="numeric" />
      </FieldRow>
      <SelectField
        name="options.outputCapField"
        label="Output cap field"
        hint="Carries the cap when the client states none."
      >
        <Options values={OUTPUT_CAP_FIELDS} />
      </SelectField>
      <CheckboxField
        name="options.streamUsage"
        label="Ask for usage in streams"
        hint="Turn off only for a server that rejects the option. A stream without usage is charged by estimate."
      />
      <CheckboxField
        name="options.batchApi"
        label="Send batches to its batch API"
        hint="At batch prices. Otherwise Sluice runs their lines itself, at ordinary prices."
      />
    </Fold>
  );
}

export function VendorFields({ isNew }: { isNew: boolean }): ReactNode {
  const { getValues, setValue } = useFormContext<ProviderValues>();
  function applyPreset(event: ChangeEvent<HTMLSelectElement>): void {
    const chosen = event.target.value as Vendor;
    const { protocol, baseUrl, outputCapField } = PRESETS[chosen];
    const typed = VENDORS.every((vendor) => PRESETS[vendor].baseUrl !== getValues("baseUrl"));
    setValue("protocol", protocol);
    setValue("options.outputCapField", outputCapField ?? DEFAULT_PROVIDER_OPTIONS.outputCapField);
    setValue("options.batchApi", BATCH_VENDORS.includes(chosen));
    if (!typed) setValue("baseUrl", baseUrl);
  }
  return (
    <FieldRow columns={isNew ? 3 : 2}>
      <SelectField name="vendor" label="Vendor" onChange={isNew ? applyPreset : undefined}>
        <Options values={VENDORS} labelOf={(vendor) => PRESETS[vendor].label} />
      </SelectField>
      <SelectField name="protocol" label="Protocol">
        <LabelledOptions labels={PROTOCOL_LABELS} />
      </SelectField>
      {isNew && <TextField name="provider" label="ID" placeholder="main" />}
    </FieldRow>
  );
}

export function RegionField(): ReactNode {
  return (
    <TextField
      name="region"
      label="Region"
      placeholder="Optional"
      hint="Your word for where it serves from, such as eu."
    />
  );
}

export function ApiVersionField(): ReactNode {
  return (
    <TextField
      name="options.apiVersion"
      label="API version"
      placeholder="Optional"
      hint="Only for the dated API, with its deployment paths."
    />
  );
}

export function ProviderFields({ existing }: { existing?: Provider }): ReactNode {
  const vendor: Vendor = useWatch({ name: "vendor" });
  const hasKey = existing?.hasApiKey;
  return (
    <>
      <VendorFields isNew={!existing} />
      <FieldRow>
        <TextField
          name="baseUrl"
          label="Base URL"
          inputMode="url"
          hint={PRESETS[vendor].hint ?? "What the vendor's own SDK takes."}
        />
        <TextField
          name="apiKey"
          label="API key"
          type="password"
          autoComplete="new-password"
          placeholder={hasKey ? "••••••••••••" : undefined}
          hint={hasKey ? "Leave empty to keep the stored key." : "Leave empty if the server needs none."}
        />
        <RegionField />
        {vendor === "azure" && <ApiVersionField />}
      </FieldRow>
      {hasKey && <CheckboxField name="removeApiKey" label="Remove the stored key" />}
      {!existing && (
        <CheckboxField
          name="test"
          label="Test the key and choose models"
          hint="Asks the provider for its list of models, which uses no tokens."
        />
      )}
      <SharingFields />
      <ConnectionFields />
    </>
  );
}
