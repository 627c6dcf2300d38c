import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/copy";
import { Dialog, DialogBody, DialogFooter, type DialogProps } from "@/components/ui/dialog";

interface SecretDialogProps extends Pick<DialogProps, "opener" | "onClose"> {
  title?: string;
  secret: string;
  children?: ReactNode;
}

export function SecretDialog({ secret, children, ...dialog }: SecretDialogProps): ReactNode {
  return (
    <Dialog
      wide
      guarded
      title="Copy the key now"
      description="This is the one time that it is shown."
      {...dialog}
    >
      <DialogBody>
        <CodeBlock label="Secret" code={secret} />
        {children}
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={dialog.onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
