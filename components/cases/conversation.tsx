import { Lock } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FormProvider, useForm } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { formatDatedMinute } from "@/components/format/times";
import { formatActor } from "@/components/format/words";
import { FormFault, TextAreaField } from "@/components/forms/fields";
import { useSubmit } from "@/components/forms/use-submit";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Segmented } from "@/components/ui/segmented";
import { Faint } from "@/components/ui/text";
import type { CaseDetail, CaseMessage } from "@/lib/contracts/cases";

const MODES = [
  { value: "reply", label: "Reply" },
  { value: "note", label: "Internal note" },
] as const;

function Message({ kind, author, text, createdAt }: CaseMessage): ReactNode {
  return (
    <li className={cn("px-4 py-3", kind === "note" && "bg-warn/5")}>
      <p className="flex flex-wrap items-center gap-x-2 text-xs">
        <span className="text-sm font-medium wrap-anywhere">{author ? formatActor(author) : "Support"}</span>
        {kind === "note" ? (
          <span className="flex items-center gap-1 font-medium text-warn">
            <Lock className="size-3" /> Internal note
          </span>
        ) : (
          author && <Faint>{kind === "tenant" ? "Tenant" : "Support"}</Faint>
        )}
        <time dateTime={createdAt} className="ml-auto text-faint">
          {formatDatedMinute(createdAt)}
        </time>
      </p>
      <p className="mt-1 whitespace-pre-wrap wrap-anywhere">{text}</p>
    </li>
  );
}

function Composer({ id, tenant, status }: CaseDetail): ReactNode {
  const inPortal = useInPortal();
  const [mode, setMode] = useState<"reply" | "note">("reply");
  const isNote = mode === "note";
  const form = useForm({ defaultValues: { text: "" } });
  const { busy, onSubmit } = useSubmit({
    form,
    save: (body) =>
      isNote
        ? api.addCaseNote({ params: { case: id }, body })
        : api.addCaseMessage({ params: { tenant, case: id }, body }),
    // Resetting the whole form would also turn the next note into a reply.
    onSaved: () => form.resetField("text"),
  });
  const forTenant = status === "resolved" ? "Writing opens the case again." : "Support is told of it.";
  const forSupport = isNote ? "The tenant never gets it." : "The tenant reads it, and is told of it.";
  return (
    <FormProvider {...form}>
      <form
        noValidate
        onSubmit={onSubmit}
        className={cn("flex flex-col gap-3 border-t p-4", isNote ? "bg-warn/5" : "bg-wash")}
      >
        <TextAreaField
          name="text"
          label={isNote ? "Note" : "Message"}
          hint={inPortal ? forTenant : forSupport}
        />
        <FormFault />
        <div className="flex items-center gap-2">
          {!inPortal && <Segmented label="Kind of message" value={mode} options={MODES} onChange={setMode} />}
          <Button type="submit" variant={isNote ? "secondary" : "primary"} busy={busy} className="ml-auto">
            {isNote ? "Add note" : "Send"}
          </Button>
        </div>
      </form>
    </FormProvider>
  );
}

export function Conversation({ detail }: { detail: CaseDetail }): ReactNode {
  const mayWrite = useCan(detail.tenant)("cases:write");
  return (
    <Section title="Messages">
      <Card className="overflow-hidden">
        <ol className="divide-y">
          {detail.messages.map((message) => (
            <Message key={message.id} {...message} />
          ))}
        </ol>
        {mayWrite && <Composer {...detail} />}
      </Card>
    </Section>
  );
}
