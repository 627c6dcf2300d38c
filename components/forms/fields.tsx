import type { ComponentProps, ReactNode } from "react";
import { get, useController, useFormContext, useFormState } from "react-hook-form";
import { BULK_LIMIT_LABELS, capitalise } from "@/components/format/words";
import {
  Checkbox,
  type CheckboxProps,
  Input,
  type InputProps,
  Options,
  Select,
  TextArea,
} from "@/components/ui/controls";
import { Field, FieldGroup, type FieldProps, FieldRow } from "@/components/ui/field";
import { type Choices, MultiSelect } from "@/components/ui/multi-select";
import { Notice } from "@/components/ui/notice";
import type { Loadable } from "@/components/ui/states";
import { LIMIT_LABELS, LIMIT_NAMES } from "@/lib/core/limits";

type Named = Omit<FieldProps, "error"> & { name: string };

export function useFault(name: string): string | undefined {
  return get<object, string | undefined>(useFormState().errors, `${name}.message`);
}

interface TextFieldProps extends Named, Omit<InputProps, "name"> {
  /** Turns what is typed into the form's value. */
  setValueAs?: (text: string) => string;
}

export function TextField({ name, label, hint, className, setValueAs, ...input }: TextFieldProps): ReactNode {
  const { register } = useFormContext();
  return (
    <Field label={label} hint={hint} className={className} error={useFault(name)}>
      {(control) => <Input {...control} {...input} {...register(name, { setValueAs })} />}
    </Field>
  );
}

export function TextAreaField({
  name,
  label,
  hint,
  className,
  ...area
}: Named & ComponentProps<typeof TextArea>): ReactNode {
  const { register } = useFormContext();
  return (
    <Field label={label} hint={hint} className={className} error={useFault(name)}>
      {(control) => <TextArea rows={4} {...control} {...area} {...register(name)} />}
    </Field>
  );
}

export function SelectField(props: Named & ComponentProps<"select">): ReactNode {
  const { name, label, hint, className, onChange, ...select } = props;
  const { register } = useFormContext();
  return (
    <Field label={label} hint={hint} className={className} error={useFault(name)}>
      {(control) => <Select {...control} {...select} {...register(name, { onChange })} />}
    </Field>
  );
}

/** Chooses one row of a list, which may still be loading. */
export function IdField({
  name,
  query,
  ...labels
}: Named & { query: Loadable<{ items: { id: string }[] }> }): ReactNode {
  const noun = labels.label.toLowerCase();
  const { field, fieldState } = useController({ name, rules: { required: `Choose a ${noun}` } });
  const ids = query.data?.items.map(({ id }) => id) ?? [field.value].filter(Boolean);
  return (
    <Field {...labels} error={fieldState.error?.message ?? query.error?.message}>
      {(control) => (
        <Select {...control} {...field}>
          {!field.value && (
            <option value="">{query.data?.items.length === 0 ? `Create a ${noun} first` : "Choose…"}</option>
          )}
          <Options values={ids} />
        </Select>
      )}
    </Field>
  );
}

export function MultiSelectField(props: Named & Choices & { placeholder: string }): ReactNode {
  const { name, label, hint, ...select } = props;
  const { field, fieldState } = useController({ name });
  return (
    <Field label={label} hint={hint} error={fieldState.error?.message}>
      {(control) => <MultiSelect {...control} {...select} {...field} />}
    </Field>
  );
}

export function CheckboxField({ name, ...checkbox }: CheckboxProps & { name: string }): ReactNode {
  return <Checkbox {...checkbox} {...useFormContext().register(name)} />;
}

export function LimitFields({ hint, bulk }: { hint: string; bulk?: boolean }): ReactNode {
  return (
    <FieldGroup title={bulk ? "Bulk limits" : "Limits"} hint={hint}>
      <FieldRow columns={3}>
        {LIMIT_NAMES.map((name) => (
          <TextField
            key={name}
            name={`${bulk ? "bulkLimits" : "limits"}.${name}`}
            label={bulk ? BULK_LIMIT_LABELS[name] : capitalise(LIMIT_LABELS[name])}
            placeholder="No limit"
            inputMode="numeric"
          />
        ))}
      </FieldRow>
    </FieldGroup>
  );
}

/** The fault that names no field of the form. */
export function FormFault(): ReactNode {
  const fault = useFault("root");
  return fault && <Notice tone="bad">{fault}</Notice>;
}
