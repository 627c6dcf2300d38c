import { DateTime } from "luxon";
import { type ReactNode, useRef } from "react";
import { useController, useWatch } from "react-hook-form";
import { capitalise } from "@/components/format/words";
import { CheckboxField, LimitFields, MultiSelectField, TextField } from "@/components/forms/fields";
import { limitsBody, type LimitValues, limitValues } from "@/components/forms/values";
import { Input } from "@/components/ui/controls";
import { Field, FieldRow } from "@/components/ui/field";
import type { Key, KeyInput } from "@/lib/contracts/keys";
import { LIMIT_NAMES } from "@/lib/core/limits";
import { ENDPOINT_KIND_LABELS, ENDPOINT_KINDS, type EndpointKind } from "@/lib/core/scopes";
import { useCallableModels } from "./use-callable-models";

const KINDS = new Map(ENDPOINT_KINDS.map((kind) => [kind, capitalise(ENDPOINT_KIND_LABELS[kind])]));

interface KeyValues {
  name: string;
  models: string[];
  endpoints: EndpointKind[];
  /** In the browser's time zone. */
  expiresAt: string;
  limited: boolean;
  limits: LimitValues;
}

export function keyValues(key?: Key): KeyValues {
  return {
    name: key?.name ?? "",
    models: key?.models ?? [],
    endpoints: key?.endpoints ?? [],
    expiresAt: key?.expiresAt ? DateTime.fromISO(key.expiresAt).toFormat("yyyy-LL-dd'T'HH:mm") : "",
    limited: Object.keys(key?.limits ?? {}).length > 0,
    limits: limitValues(LIMIT_NAMES, key?.limits),
  };
}

export function keyBody({ name, models, endpoints, expiresAt, limited, limits }: KeyValues): KeyInput {
  return {
    name,
    models: models.length > 0 ? models : null,
    endpoints: endpoints.length > 0 ? endpoints : null,
    expiresAt: expiresAt ? new Date(expiresAt).toISOString() : null,
    limits: limitsBody(limited ? limits : limitValues(LIMIT_NAMES)),
  };
}

/** A date that is half typed reads as empty, which must not pass for "never". */
function ExpiryField(): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const { field, fieldState } = useController({
    name: "expiresAt",
    rules: { validate: () => !input.current?.validity.badInput || "Give both a date and a time, or neither" },
  });
  return (
    <Field label="Expires" hint="In your time zone. Empty never expires." error={fieldState.error?.message}>
      {(control) => (
        <Input type="datetime-local" max="9999-12-31T23:59" {...control} {...field} ref={input} />
      )}
    </Field>
  );
}

export function KeyFields({ tenant }: { tenant: string }): ReactNode {
  const models = useCallableModels(tenant);
  const limited: boolean = useWatch({ name: "limited" });
  return (
    <>
      <FieldRow>
        <TextField name="name" label="Name" placeholder="backend" />
        <ExpiryField />
        <MultiSelectField
          name="models"
          label="Models"
          placeholder="All in the plan"
          options={new Map(models.data?.map(({ model }) => [model, model]))}
          noOptions={models.error?.message ?? "The plan has no priced model"}
        />
        <MultiSelectField name="endpoints" label="Endpoints" placeholder="All" options={KINDS} />
      </FieldRow>
      <CheckboxField name="limited" label="Give this key limits of its own" />
      {limited && <LimitFields hint="The limits that all keys share apply as well." />}
    </>
  );
}
