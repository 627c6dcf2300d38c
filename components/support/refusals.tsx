import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { formatSecond } from "@/components/format/times";
import { useKeyName } from "@/components/keys/use-keys";
import { Section } from "@/components/ui/card";
import { Options, Select } from "@/components/ui/controls";
import { type Column, DataTable, NoRows, RowButton, TableNote } from "@/components/ui/data-table";
import { Dialog, DialogBody } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Faint, Mono } from "@/components/ui/text";
import { type RefusedCall, SAMPLE_DAYS } from "@/lib/contracts/support";

const MOST_SHOWN = 25;
const UNKNOWN = <Faint>–</Faint>;

export function RefusalFacts({ tenant, refusal }: { tenant: string; refusal: RefusedCall }): ReactNode {
  const keyName = useKeyName(tenant);
  return (
    <div className="flex flex-col gap-4">
      <blockquote className="border-l-2 pl-3 wrap-anywhere">{refusal.message}</blockquote>
      <Facts>
        <Fact label="Time">{formatSecond(refusal.at)}</Fact>
        <Fact label="Code">{refusal.code}</Fact>
        <Fact label="Call ID">
          <Mono>{refusal.id}</Mono>
        </Fact>
        <Fact label="Key">{refusal.key ? keyName(refusal.key) : UNKNOWN}</Fact>
        <Fact label="Model">{refusal.model ?? UNKNOWN}</Fact>
        <Fact label="End user">{refusal.endUser ?? UNKNOWN}</Fact>
      </Facts>
    </div>
  );
}

/** The newest, but with the codes taking turns, so that a rare one stays in sight. */
function shownOf(refusals: RefusedCall[]): RefusedCall[] {
  const seen = new Map<string, number>();
  return refusals
    .map((refusal) => ({
      refusal,
      turn: seen.set(refusal.code, (seen.get(refusal.code) ?? 0) + 1).get(refusal.code)!,
    }))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MOST_SHOWN)
    .map(({ refusal }) => refusal)
    .sort((a, b) => b.id.localeCompare(a.id));
}

export function Refusals({ tenant }: { tenant: string }): ReactNode {
  const [code, setCode] = useState("");
  const [opened, open] = useState<RefusedCall>();
  const keyName = useKeyName(tenant);
  const { data, error, refetch } = useQuery({
    queryKey: ["refused-calls", tenant],
    queryFn: () => api.listRefusals({ params: { tenant } }),
    refetchInterval: LIVE_MS,
  });
  const codes = [...new Set(data?.items.map((refusal) => refusal.code))].sort();
  const items = data && shownOf(data.items.filter((refusal) => !code || refusal.code === code));
  const columns: Column<RefusedCall>[] = [
    {
      header: "Time",
      width: "w-36",
      cell: (refusal) => <RowButton onClick={() => open(refusal)}>{formatSecond(refusal.at)}</RowButton>,
    },
    {
      header: "Refusal",
      cell: (refusal) => (
        <>
          <Mono>{refusal.code}</Mono>
          <span title={refusal.message} className="block truncate">
            {refusal.message}
          </span>
        </>
      ),
    },
    { header: "Key", width: "w-32", from: "md", cell: ({ key }) => (key ? keyName(key) : UNKNOWN) },
    { header: "Model", width: "w-36", from: "md", cell: ({ model }) => model ?? UNKNOWN },
    { header: "End user", width: "w-28", from: "lg", cell: ({ endUser }) => endUser ?? UNKNOWN },
  ];
  const filter = (codes.length > 1 || code) && (
    <div className="w-44 sm:w-56">
      <Select aria-label="Code" value={code} onChange={({ target }) => setCode(target.value)}>
        <option value="">All codes</option>
        <Options values={codes} />
      </Select>
    </div>
  );
  return (
    <Section title="Recent refusals" actions={filter}>
      <DataTable
        label="Recent refusals"
        columns={columns}
        query={{ data: items && { items }, error, refetch }}
        rowKey={({ id }) => id}
        onOpen={open}
        empty={<NoRows>{`No call was refused in the last ${SAMPLE_DAYS} days`}</NoRows>}
        footer={<TableNote>A sample: a few of each code and key. Refused calls are never charged.</TableNote>}
      />
      {opened && (
        <Dialog
          wide
          title="Refused call"
          description="As its client was told."
          onClose={() => open(undefined)}
        >
          <DialogBody>
            <RefusalFacts tenant={tenant} refusal={opened} />
          </DialogBody>
        </Dialog>
      )}
    </Section>
  );
}
