import { type ReactNode, useState } from "react";
import { formatCount } from "@/components/format/numbers";
import { Button } from "@/components/ui/button";
import type { Column } from "@/components/ui/data-table";

interface BoxProps {
  label: string;
  checked: boolean;
  partly?: boolean;
  onChange: (checked: boolean) => void;
}

function Box({ label, checked, partly = false, onChange }: BoxProps): ReactNode {
  return (
    <label className="flex h-8 cursor-pointer items-center">
      <input
        type="checkbox"
        aria-label={label}
        className="size-4 shrink-0 accent-action"
        ref={(input) => void (input && (input.indeterminate = partly && !checked))}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
    </label>
  );
}

interface Selection {
  ids: string[];
  clear: () => void;
  /** A table's column of checkboxes. */
  column: Column<{ id: string }>;
}

/** It lasts from page to page of a list, and ends when `list`, which names the list's filters, changes. */
export function useSelection(shown: { id: string }[] = [], list = ""): Selection {
  const [state, setState] = useState({ list, ids: [] as string[] });
  if (state.list !== list) setState({ list, ids: [] });
  const { ids } = state;
  const set = (some: string[], checked: boolean): void =>
    setState({ list, ids: [...ids.filter((id) => !some.includes(id)), ...(checked ? some : [])] });
  const page = shown.map(({ id }) => id);
  const chosen = page.filter((id) => ids.includes(id)).length;
  return {
    ids,
    clear: () => set(ids, false),
    column: {
      header: "Select",
      width: "w-11",
      heading: (
        <Box
          label="Select this page"
          checked={chosen > 0 && chosen === page.length}
          partly={chosen > 0}
          onChange={(checked) => set(page, checked)}
        />
      ),
      cell: ({ id }) => (
        <Box label={`Select ${id}`} checked={ids.includes(id)} onChange={(checked) => set([id], checked)} />
      ),
    },
  };
}

/** Floats, so that selecting a row moves nothing. */
export function SelectionBar(props: { count: number; onClear: () => void; children: ReactNode }): ReactNode {
  if (props.count === 0) return null;
  return (
    <div
      role="group"
      aria-label="Selected tenants"
      className="sticky bottom-4 z-10 mx-auto flex animate-rise flex-wrap items-center justify-center gap-2 rounded-lg border bg-raised px-3 py-2 shadow-float"
    >
      <span className="px-1 font-medium tabular-nums">{formatCount(props.count)} selected</span>
      {props.children}
      <Button variant="ghost" onClick={props.onClear}>
        Clear
      </Button>
    </div>
  );
}
