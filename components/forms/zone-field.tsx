import type { ComponentProps, ReactNode } from "react";
import { useFormState } from "react-hook-form";
import { Options } from "@/components/ui/controls";
import { SelectField } from "./fields";

export function ZoneField(props: ComponentProps<typeof SelectField>): ReactNode {
  // The API takes aliases that the browser does not list.
  const saved = useFormState().defaultValues?.[props.name] as string;
  return (
    <SelectField {...props}>
      <Options values={[...new Set(["UTC", saved, ...Intl.supportedValuesOf("timeZone")])]} />
    </SelectField>
  );
}
