import { useRouter } from "next/navigation";
import { createContext, type ReactNode, useContext, useState } from "react";
import { type FieldValues, FormProvider, useForm } from "react-hook-form";
import { Button } from "@/components/ui/button";
import { Dialog, DialogBody, DialogFooter, type DialogProps } from "@/components/ui/dialog";
import { FormFault } from "./fields";
import { type Submission, useSubmit } from "./use-submit";

/** Inside it, a form shows its values to a role that may not change them. */
export const ReadOnly = createContext(false);

interface Action extends Omit<DialogProps, "guarded" | "children"> {
  submitLabel: string;
  danger?: boolean;

  /** Returns to the step before. */
  onBack?: () => void;
  dismissLabel?: string;
  /** Stays in sight above the buttons, however far the fields are scrolled. */
  notice?: ReactNode;
  children?: ReactNode;
}

export interface FormDialogProps<Values extends FieldValues, Result>
  extends Action, Submission<Values, Result> {
  /** The page to go to once saved. */
  leadsTo?: (result: Result) => string;
}

/** Closes once saved, unless `onSaved` takes over. */
export function FormDialog<Values extends FieldValues, Result>(
  props: FormDialogProps<Values, Result>,
): ReactNode {
  const { form, save, done, leadsTo, onClose, onSaved = onClose, ...rest } = props;
  const { submitLabel, danger, onBack, dismissLabel = "Cancel", notice, children, ...dialog } = rest;
  const router = useRouter();
  const { busy, onSubmit } = useSubmit({
    form,
    save,
    done,
    onSaved: (result) => {
      onSaved(result);
      if (leadsTo) router.push(leadsTo(result));
    },
  });
  // A chosen file and an earlier step are work too, though neither is among the form's values.
  const [touched, setTouched] = useState(onBack !== undefined);
  // Closing in mid-save would lose the outcome, which may be a key's secret.
  const close = (): void => void (busy || onClose());
  const readOnly = useContext(ReadOnly);
  const title = readOnly ? dialog.title.replace(/^Edit /, "") : dialog.title;
  return (
    <Dialog {...dialog} title={title} onClose={close} guarded={form.formState.isDirty || touched}>
      <FormProvider {...form}>
        <form
          noValidate
          onSubmit={onSubmit}
          onChange={() => setTouched(true)}
          className="flex min-h-0 flex-col"
        >
          <DialogBody>
            {readOnly ? (
              <fieldset disabled className="flex min-w-0 flex-col gap-5">
                {children}
              </fieldset>
            ) : (
              children
            )}
          </DialogBody>
          <div className="flex flex-col gap-2 px-5 pb-4 empty:hidden">
            {notice}
            <FormFault />
          </div>
          <DialogFooter>
            {onBack && (
              <Button className="mr-auto" disabled={busy} onClick={onBack}>
                Back
              </Button>
            )}
            <Button onClick={close}>{readOnly ? "Done" : dismissLabel}</Button>
            {!readOnly && (
              <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy}>
                {submitLabel}
              </Button>
            )}
          </DialogFooter>
        </form>
      </FormProvider>
    </Dialog>
  );
}

export function ConfirmDialog(props: Action & { save: () => Promise<unknown>; done?: string }): ReactNode {
  return <FormDialog danger {...props} form={useForm()} />;
}

/** The wording of a dialog that creates a `kind` of thing, or edits the one with this `id`. */
export function editorWords(kind: string, id?: string): Record<"title" | "submitLabel" | "done", string> {
  return id
    ? { title: `Edit ${id}`, submitLabel: "Save changes", done: `Saved the ${kind} ${id}` }
    : { title: `New ${kind}`, submitLabel: `Create ${kind}`, done: `Created the ${kind}` };
}
