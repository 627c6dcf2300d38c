"use client";

import { type ReactNode, useActionState, useEffect, useRef } from "react";
import { capitalise } from "@/components/format/words";
import { Button } from "@/components/ui/button";
import { Input, type InputProps } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";

/** What a server action answers when it does not redirect. */
export interface Rejection {
  message: string;
  field?: string;
  /** The entries to fill in again. Never the password. */
  kept: Record<string, string>;
}

interface AccessFormProps {
  fields: (InputProps & { name: string; label: string; hint?: string })[];
  hidden: Record<string, string>;
  submitLabel: string;
  /** Submits itself as soon as a browser shows it. */
  automatic?: boolean;
  action: (previous: Rejection | null, form: FormData) => Promise<Rejection>;
}

export function AccessForm({ fields, hidden, submitLabel, automatic, action }: AccessFormProps): ReactNode {
  const [rejection, submit, busy] = useActionState(action, null);
  const form = useRef<HTMLFormElement>(null);
  const submitted = useRef(false);
  useEffect(() => {
    if (automatic && !submitted.current) form.current?.requestSubmit();
    submitted.current = true;
  }, [automatic]);
  const message = rejection && capitalise(rejection.message);
  return (
    <form ref={form} action={submit} className="flex flex-col gap-4">
      {Object.entries(hidden).map(([name, value]) => (
        <input key={name} type="hidden" name={name} value={value} />
      ))}
      {fields.map(({ label, hint, ...input }, index) => (
        <Field
          key={input.name}
          label={label}
          hint={hint}
          error={(rejection?.field === input.name && message) || undefined}
        >
          {(control) => (
            <Input
              {...control}
              {...input}
              required
              autoFocus={index === 0}
              defaultValue={rejection?.kept[input.name]}
            />
          )}
        </Field>
      ))}
      <Button type="submit" variant="primary" busy={busy} className="mt-1 h-9">
        {submitLabel}
      </Button>
      {message && !fields.some(({ name }) => name === rejection.field) && (
        <Notice tone="bad">{message}</Notice>
      )}
    </form>
  );
}
