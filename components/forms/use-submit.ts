import { useMutation } from "@tanstack/react-query";
import type { FormEvent } from "react";
import type { FieldValues, Path, UseFormReturn } from "react-hook-form";
import { toast } from "sonner";
import { ZodError } from "zod";
import { isSluiceError } from "@/lib/core/errors";
import { faultText } from "./fault-text";

function faultsOf(error: Error): { field: string; message: string }[] {
  if (error instanceof ZodError)
    return error.issues.map(({ path, message }) => ({ field: path.join("."), message }));
  return [{ field: (isSluiceError(error) && error.field) || "", message: error.message }];
}

function unfold(element: Element | null | undefined): void {
  const fold = element?.closest("details");
  if (!fold) return;
  fold.open = true;
  unfold(fold.parentElement);
}

/** Fields are named by their path in the API, so each fault lands on its field, or else on the form. */
function showFaults<Values extends FieldValues>(
  form: UseFormReturn<Values>,
  element: HTMLFormElement,
  error: Error,
): void {
  const names = [...element.elements].map((control) => control.getAttribute("name"));
  // One field may hold a whole list.
  const faults = faultsOf(error).map(({ field, message }) => {
    const list = field.replace(/\.\d+$/, "");
    return { field: names.includes(list) ? list : field, message };
  });
  const first = names.find((name) => faults.some(({ field }) => field === name));
  for (const { field, message } of faults) {
    if (names.includes(field)) {
      unfold(element.elements[names.indexOf(field)]);
      const fault = { message: faultText(field, message) };
      form.setError(field as Path<Values>, fault, { shouldFocus: field === first });
    } else {
      form.setError("root", { message: error instanceof ZodError ? `${field} ${message}` : message });
    }
  }
}

export interface Submission<Values extends FieldValues, Result> {
  form: UseFormReturn<Values>;
  /** Rejects with the API's error, or with a contract's before anything is sent. */
  save: (values: Values) => Promise<Result>;
  /** The toast that follows success. */
  done?: string | ((result: Result) => string | undefined);
  onSaved?: (result: Result) => void;
}

export function useSubmit<Values extends FieldValues, Result>(
  submission: Submission<Values, Result>,
): { busy: boolean; onSubmit: (event: FormEvent<HTMLFormElement>) => void } {
  const { form, save, done, onSaved } = submission;
  const mutation = useMutation({ mutationFn: (values: Values) => save(values) });
  function succeed(result: Result): void {
    const message = typeof done === "function" ? done(result) : done;
    if (message) toast.success(message);
    onSaved?.(result);
  }

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    const element = event.currentTarget;
    void form.handleSubmit((values) =>
      mutation.mutateAsync(values).then(succeed, (error: Error) => showFaults(form, element, error)),
    )(event);
  }
  return { busy: form.formState.isSubmitting, onSubmit };
}
