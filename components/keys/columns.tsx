import { formatDatedMinute } from "@/components/format/times";
import type { Column } from "@/components/ui/data-table";
import { Faint } from "@/components/ui/text";

// Those that keys and signing keys share.

export const NAME: Column<{ name: string }> = {
  header: "Name",
  cell: ({ name }) => (
    <span title={name} className="font-medium">
      {name}
    </span>
  ),
};

export const LAST_USED: Column<{ lastUsedAt: string | null }> = {
  header: "Last used",
  width: "w-44",
  from: "sm",
  kind: "number",
  cell: ({ lastUsedAt }) => (lastUsedAt ? formatDatedMinute(lastUsedAt) : <Faint>Never</Faint>),
};
