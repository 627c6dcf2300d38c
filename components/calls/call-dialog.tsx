import type { ReactNode } from "react";
import { Dialog, DialogBody } from "@/components/ui/dialog";
import { TextLink } from "@/components/ui/link";
import { Mono } from "@/components/ui/text";
import { useScope } from "@/components/usage/use-scope";
import { CallExplanation } from "./call-explanation";

export function CallDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const description = (
    <span className="flex flex-wrap items-baseline gap-x-3">
      <Mono>{id}</Mono> <TextLink href={useScope().href(`/calls/${id}`)}>Open as a page</TextLink>
    </span>
  );
  return (
    <Dialog wide title="Call" description={description} onClose={onClose}>
      <DialogBody>
        <CallExplanation id={id} />
      </DialogBody>
    </Dialog>
  );
}
