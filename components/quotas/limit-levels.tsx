import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { formatCompact, formatCount, NONE } from "@/components/format/numbers";
import { capitalise } from "@/components/format/words";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { Live } from "@/components/ui/live";
import { Meter } from "@/components/ui/meter";
import { Faint } from "@/components/ui/text";
import { LIMIT_LABELS, LIMIT_NAMES } from "@/lib/core/limits";
import { useLimits } from "./use-limits";

const CLOSE = 0.8;

interface Level {
  label: string;
  limit?: number;
  standing?: number;
  used?: number;
  peak?: number;
}

function Share({ label, amount, limit }: { label: string; amount?: number; limit?: number }): ReactNode {
  if (amount === undefined) return <Faint>{NONE}</Faint>;
  const fraction = limit && amount / limit;
  return (
    <div className="flex items-center gap-3" title={formatCount(amount)}>
      <span className="w-11 tabular-nums">{formatCompact(amount)}</span>
      {fraction !== undefined && (
        <div className="flex-1">
          <Meter
            label={label}
            fraction={fraction}
            tone={fraction >= 1 ? "bad" : fraction >= CLOSE ? "warn" : "plain"}
          />
        </div>
      )}
    </div>
  );
}

function InForce({ limit, standing }: Level): ReactNode {
  if (limit === undefined) return <Faint>No limit</Faint>;
  return (
    <span className="inline-flex items-center gap-2 tabular-nums">
      {formatCount(limit)}
      {limit !== standing && <Badge tone="accent">Boosted from {formatCompact(standing!)}</Badge>}
    </span>
  );
}

const usedNow = ({ label, used, limit }: Level): ReactNode => (
  <Share label={`${label}, used now`} amount={used} limit={limit} />
);
const atPeak = ({ label, peak, limit }: Level): ReactNode => (
  <Share label={`${label}, at last week's peak`} amount={peak} limit={limit} />
);

/** On a phone, the other columns fold into the first. */
function Summary(level: Level): ReactNode {
  return (
    <>
      <span className="font-medium">{level.label}</span>
      <div className="grid grid-cols-[4rem_1fr] items-center gap-y-1 py-1 md:hidden">
        <Faint>Limit</Faint> <InForce {...level} />
        <Faint>Now</Faint> {usedNow(level)}
        <Faint>Peak</Faint> {atPeak(level)}
      </div>
    </>
  );
}

const COLUMNS: Column<Level>[] = [
  { header: "Limit", cell: Summary },
  { header: "In force", from: "md", cell: InForce },
  { header: "Used now", from: "md", cell: usedNow },
  { header: "Last week's peak", from: "md", cell: atPeak },
];

export function LimitLevels(): ReactNode {
  const tenant = useTenantId();
  const { data, error, refetch } = useLimits();
  const peaks = useQuery({
    queryKey: ["peaks", tenant],
    queryFn: () => api.getPeaks({ params: { tenant } }),
  });
  const items =
    data &&
    LIMIT_NAMES.map((name) => ({
      label: capitalise(LIMIT_LABELS[name]),
      limit: data.inForce[name],
      standing: data.standing[name],
      used: data.used?.[name],
      peak: peaks.data?.[name],
    }));
  return (
    <Section title="Use of limits" actions={<Live stalled={Boolean(error) || data?.used === null} />}>
      <DataTable
        label="Use of limits"
        columns={COLUMNS}
        query={{ data: items && { items }, error, refetch }}
        rowKey={({ label }) => label}
        empty={null}
      />
    </Section>
  );
}
