import { type ReactNode, useState } from "react";
import type { FieldValues } from "react-hook-form";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/copy";
import { Dialog, DialogBody, DialogFooter, useOpener } from "@/components/ui/dialog";
import { FormDialog, type FormDialogProps } from "./form-dialog";

export interface Secret {
  /** What it is called, such as "key". */
  noun: string;
  text: string;
  label?: string;
  description?: string;
  /** Below it. */
  more?: ReactNode;
}

interface SecretFormDialogProps<Values extends FieldValues, Result> extends Omit<
  FormDialogProps<Values, Result>,
  "onSaved"
> {
  /** Undefined for an answer that holds none. */
  secretOf: (result: Result) => Secret | undefined;
}

/** A form whose answer holds a secret, which is then shown this once. */
export function SecretFormDialog<Values extends FieldValues, Result>({
  secretOf,
  ...props
}: SecretFormDialogProps<Values, Result>): ReactNode {
  const { onClose } = props;
  const [saved, setSaved] = useState<Result>();
  const opener = useOpener();
  const secret = saved && secretOf(saved);
  if (!secret)
    return <FormDialog {...props} onSaved={(result) => (secretOf(result) ? setSaved(result) : onClose())} />;
  const {
    noun,
    text,
    label = "Secret",
    description = "This is the one time that it is shown.",
    more,
  } = secret;
  return (
    <Dialog wide guarded title={`Copy the ${noun} now`} {...{ description, opener, onClose }}>
      <DialogBody>
        <CodeBlock label={label} code={text} />
        {more}
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
