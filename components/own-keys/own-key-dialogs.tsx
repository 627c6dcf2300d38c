import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api, CREATE_ONLY } from "@/components/data/api";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import {
  changesOf,
  limitsBody,
  type LimitValues,
  limitValues,
  textOrNull,
  toText,
} from "@/components/forms/values";
import { PRESETS } from "@/components/providers/presets";
import { ApiVersionField, RegionField, VendorFields } from "@/components/providers/provider-fields";
import { ProviderLimitFields } from "@/components/providers/sharing-fields";
import type { EditorProps } from "@/components/shell/catalog-page";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { FieldRow } from "@/components/ui/field";
import { Fold } from "@/components/ui/fold";
import {
  type OwnProvider,
  type OwnProviderInput,
  ownProviderInput,
  ownProviderRoutes,
} from "@/lib/contracts/own-providers";
import { PROVIDER_LIMIT_NAMES, type ProviderLimitName } from "@/lib/core/limits";

interface Values extends Pick<OwnProvider, "vendor" | "protocol" | "baseUrl"> {
  provider: string;
  apiKey: string;
  region: string;
  limits: LimitValues<ProviderLimitName>;
  options: { apiVersion: string };
}

const SECRET = { name: "apiKey", type: "password", autoComplete: "new-password" };

function valuesOf(own?: OwnProvider): Values {
  return {
    provider: toText(own?.id),
    vendor: own?.vendor ?? "openai",
    protocol: own?.protocol ?? PRESETS.openai.protocol,
    baseUrl: own?.baseUrl ?? PRESETS.openai.baseUrl,
    apiKey: "",
    region: toText(own?.region),
    limits: limitValues(PROVIDER_LIMIT_NAMES, own?.limits),
    options: { apiVersion: toText(own?.options.apiVersion) },
  };
}

function bodyOf({ vendor, protocol, baseUrl, apiKey, region, limits, options }: Values): OwnProviderInput {
  return {
    vendor,
    protocol,
    baseUrl,
    apiKey: textOrNull(apiKey) ?? undefined,
    region: textOrNull(region),
    limits: limitsBody(limits),
    options: { apiVersion: vendor === "azure" ? textOrNull(options.apiVersion) : null },
  };
}

function save(tenant: string, values: Values, existing?: OwnProvider): Promise<OwnProvider> {
  const params = ownProviderRoutes.putOwnProvider.params.parse({ tenant, provider: values.provider });
  const whole = bodyOf(values);
  const body = existing ? changesOf(bodyOf(valuesOf(existing)), whole) : whole;
  // Left out, the vendor would be told anew from these.
  if (body.baseUrl || body.protocol) body.vendor = whole.vendor;
  return api.putOwnProvider({
    params,
    body: ownProviderInput.parse(body),
    headers: existing ? {} : CREATE_ONLY,
  });
}

export function OwnKeyEditor({ existing, onClose }: EditorProps<OwnProvider>): ReactNode {
  const tenant = useTenantId();
  const form = useForm({ defaultValues: valuesOf(existing) });
  const vendor = useWatch({ control: form.control, name: "vendor" });
  return (
    <FormDialog
      wide
      title={existing ? `Edit ${existing.id}` : "Add an own key"}
      description="The tenant's own account at a vendor. The key is tested, stored encrypted and never shown again."
      submitLabel={existing ? "Save changes" : "Test and add"}
      done={existing ? `Saved ${existing.id}` : "Added the key"}
      form={form}
      save={(values) => save(tenant, values, existing)}
      onClose={onClose}
    >
      <VendorFields isNew={!existing} />
      <FieldRow>
        <TextField name="baseUrl" label="Base URL" inputMode="url" hint="A public HTTPS address." />
        <TextField {...SECRET} label="API key" hint={existing && "Leave empty to keep the stored key."} />
        <RegionField />
        {vendor === "azure" && <ApiVersionField />}
      </FieldRow>
      <Fold title="Limits" summary="What the vendor allows this account">
        <ProviderLimitFields name="limits" />
      </Fold>
    </FormDialog>
  );
}

export function RotateDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const params = { tenant: useTenantId(), provider: id };
  return (
    <FormDialog
      title={`Rotate the key of ${id}`}
      description="The old key serves until the new one has passed its test. Revoke it at the vendor afterwards."
      submitLabel="Test and rotate"
      done="Rotated the key"
      form={useForm({ defaultValues: { apiKey: "" } })}
      save={(values) => api.putOwnProvider({ params, body: ownProviderInput.parse(values) })}
      onClose={onClose}
    >
      <TextField {...SECRET} label="New API key" />
    </FormDialog>
  );
}
