import type { ReactNode } from "react";
import { Permitted, useInPortal } from "@/components/access/principal";
import { Badge, type Tone } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { useScope } from "@/components/usage/use-scope";
import { FINDING_LABELS, type FindingKind, type PeriodExplanation } from "@/lib/contracts/explain";

const MINOR: FindingKind[] = ["estimated", "overrun", "lost"];
const toneOf = (kind: FindingKind): Tone => (MINOR.includes(kind) ? "neutral" : "warn");

export function Findings({
  explanation: { findings, before, timeZone: tz },
}: {
  explanation: PeriodExplanation;
}): ReactNode {
  const { href } = useScope();
  const inPortal = useInPortal();
  return (
    <Section title="What stands out">
      <Card>
        {findings.length === 0 ? (
          <p className="px-4 py-3 text-muted">
            {before.calls === 0
              ? "Nothing. The earlier period has no calls to compare with."
              : "No retry storm, new key, cold cache or rate change, and no estimated, overrun or lost calls."}
          </p>
        ) : (
          <ul>
            {findings.map(({ kind, at, text, note, calls }) => (
              <li
                key={text}
                className="grid gap-x-4 gap-y-1.5 px-4 py-3 not-first:border-t md:grid-cols-[9.5rem_1fr_auto]"
              >
                <span>
                  <Badge tone={toneOf(kind)}>{FINDING_LABELS[kind]}</Badge>
                </span>
                <p className="min-w-0 wrap-anywhere">
                  {text} {!inPortal && <span className="text-faint">{note}</span>}
                </p>
                <span className="flex gap-x-4 gap-y-1 md:flex-col md:items-end">
                  <Permitted to="calls:read">
                    <TextLink href={href("/calls", { ...calls, tz })}>See the calls</TextLink>
                  </Permitted>
                  <Permitted to="billing:read">
                    {at && <TextLink href={href("/past", { at, tz })}>As it stood then</TextLink>}
                  </Permitted>
                </span>
              </li>
            ))}
          </ul>
        )}
      </Card>
    </Section>
  );
}
