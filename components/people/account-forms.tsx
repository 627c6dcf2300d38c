"use client";

import { type ReactNode, useState } from "react";
import { type FieldValues, FormProvider, useForm } from "react-hook-form";
import { NEW_PASSWORD_FIELD } from "@/components/access/parts";
import { api } from "@/components/data/api";
import { QueryProvider } from "@/components/data/query-provider";
import { FormFault, TextField } from "@/components/forms/fields";
import { type Submission, useSubmit } from "@/components/forms/use-submit";
import { Button } from "@/components/ui/button";

interface InlineFormProps<Values extends FieldValues> extends Omit<Submission<Values, unknown>, "done"> {
  submitLabel: string;
  done: string;
  children: ReactNode;
}

function InlineForm<Values extends FieldValues>(props: InlineFormProps<Values>): ReactNode {
  const { form, save, onSaved, submitLabel, done, children } = props;
  const [saved, setSaved] = useState(false);
  const { busy, onSubmit } = useSubmit({
    form,
    save,
    onSaved: (result) => {
      setSaved(true);
      onSaved?.(result);
    },
  });
  return (
    <FormProvider {...form}>
      <form
        noValidate
        onSubmit={onSubmit}
        onChange={() => setSaved(false)}
        className="flex flex-col gap-4 border-t pt-5"
      >
        {children}
        <FormFault />
        <div className="flex items-center gap-3">
          <Button type="submit" busy={busy}>
            {submitLabel}
          </Button>
          <p role="status" className="text-xs text-good">
            {saved && done}
          </p>
        </div>
      </form>
    </FormProvider>
  );
}

export function AccountForms({ name, hasPassword }: { name: string; hasPassword: boolean }): ReactNode {
  const naming = useForm({ defaultValues: { name } });
  const passwords = useForm({ defaultValues: { current: "", password: "" } });
  return (
    <QueryProvider>
      <InlineForm form={naming} save={(body) => api.putMe({ body })} submitLabel="Save name" done="Saved">
        <TextField name="name" label="Name" autoComplete="name" />
      </InlineForm>
      {hasPassword ? (
        <InlineForm
          form={passwords}
          save={(body) => api.changePassword({ body })}
          onSaved={() => passwords.reset()}
          submitLabel="Change password"
          done="Changed. You are signed out everywhere else."
        >
          <TextField
            name="current"
            label="Current password"
            type="password"
            autoComplete="current-password"
          />
          <TextField {...NEW_PASSWORD_FIELD} label="New password" />
        </InlineForm>
      ) : (
        <p className="border-t pt-5 text-muted">
          You sign in through your identity provider, and have no password here.
        </p>
      )}
    </QueryProvider>
  );
}
