import type { ReactNode } from "react";
import { capitalise } from "@/components/format/words";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Call } from "@/lib/contracts/calls";

const TONES: Record<Call["status"], Tone> = { ok: "good", failed: "bad", stopped: "warn", lost: "bad" };

export function CallStatus({
  call: { status, httpStatus, estimated },
}: {
  call: Pick<Call, "status" | "httpStatus"> & { estimated?: boolean };
}): ReactNode {
  const refusedWith = httpStatus !== null && httpStatus >= 400 ? ` ${httpStatus}` : "";
  return (
    <span className="inline-flex flex-wrap gap-1 align-middle">
      <Badge tone={TONES[status]}>{status === "ok" ? "OK" : capitalise(status) + refusedWith}</Badge>
      {estimated && <Badge tone="warn">Estimated</Badge>}
    </span>
  );
}
