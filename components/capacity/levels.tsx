import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "@/components/format/numbers";
import { capitalise, LIMIT_WORDS } from "@/components/format/words";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Meter } from "@/components/ui/meter";
import { EmptyState } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import type { ProviderCapacity } from "@/lib/contracts/capacity";
import { PROVIDER_LIMIT_NAMES } from "@/lib/core/limits";

type Bucket = ProviderCapacity["buckets"][number];

const NEARLY_FULL = 0.9;
const SOURCES: Record<Bucket["source"], string> = {
  typed: "Typed in",
  headers: "Learnt from headers",
  refusals: "Learnt from 429s",
};

const levelOf = ({ used, limit }: Bucket): number => used / Math.max(limit, 1);

function scopeOf({ group, reservedFor }: Bucket): string {
  return `${group ?? "Whole account"}${reservedFor ? `, reserved for ${reservedFor}` : ""}`;
}

/** The whole account first, and each reserved part after what it is a part of. */
function inOrder(one: Bucket, other: Bucket): number {
  return (
    (one.group ?? "").localeCompare(other.group ?? "") ||
    (one.reservedFor ?? "").localeCompare(other.reservedFor ?? "") ||
    PROVIDER_LIMIT_NAMES.indexOf(one.name) - PROVIDER_LIMIT_NAMES.indexOf(other.name)
  );
}

function LevelMeter({ bucket, label }: { bucket: Bucket; label: string }): ReactNode {
  const level = levelOf(bucket);
  const tone = level > 1 ? "bad" : level >= NEARLY_FULL ? "warn" : "plain";
  return <Meter label={label} fraction={level} tone={tone} />;
}

export function FullestLevel({ buckets }: { buckets: Bucket[] }): ReactNode {
  const [fullest] = buckets.toSorted((one, other) => levelOf(other) - levelOf(one));
  if (!fullest) return <Faint>None known</Faint>;
  return (
    <div title={`${scopeOf(fullest)}: ${LIMIT_WORDS[fullest.name]}`}>
      <LevelMeter bucket={fullest} label="Fullest limit" />
    </div>
  );
}

function Level({ bucket }: { bucket: Bucket }): ReactNode {
  const label = capitalise(LIMIT_WORDS[bucket.name]);
  return (
    <div role="group" aria-label={label} className="flex min-w-0 flex-col gap-1">
      <p className="truncate font-medium">{label}</p>
      <LevelMeter bucket={bucket} label={label} />
      <p className="truncate text-xs text-faint tabular-nums">
        <span className="text-muted">
          {formatCount(Math.round(bucket.used))} of {formatCount(Math.round(bucket.limit))}
        </span>{" "}
        · {SOURCES[bucket.source]}
      </p>
    </div>
  );
}

function NoLimits(): ReactNode {
  const action = (
    <Button asChild>
      <Link href="/providers">Go to providers</Link>
    </Button>
  );
  return (
    <EmptyState icon={Gauge} title="No limits known yet" action={action}>
      Sluice learns them from this provider&apos;s rate-limit headers and 429s, or you can type them in. Until
      then, no call waits for it.
    </EmptyState>
  );
}

export function Levels({ buckets }: { buckets: Bucket[] }): ReactNode {
  const sorted = buckets.toSorted(inOrder);
  return (
    <Card aria-label="Levels" className="divide-y overflow-hidden">
      {sorted.length === 0 && <NoLimits />}
      {[...new Set(sorted.map(scopeOf))].map((scope) => (
        <div key={scope} role="group" aria-label={scope} className="md:grid md:grid-cols-[10rem_1fr]">
          <h3 className="bg-wash px-4 py-2 font-medium wrap-anywhere text-muted max-md:border-b md:border-r md:py-3">
            {scope}
          </h3>
          <div className="grid gap-x-8 gap-y-4 px-4 py-3 sm:grid-cols-2">
            {sorted.map((bucket) => scopeOf(bucket) === scope && <Level key={bucket.name} bucket={bucket} />)}
          </div>
        </div>
      ))}
    </Card>
  );
}
