import { ListFilter, X } from "lucide-react";
import { type ReactNode, type SubmitEvent, useId, useState } from "react";
import type { Range } from "@/components/charts/use-range";
import { Button, IconButton } from "@/components/ui/button";
import { Input, Options, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import type { UsageGroup, UsageSplit } from "@/lib/contracts/usage";
import { SPLIT_LABELS, useScope } from "./use-scope";
import type { SliceState } from "./use-slice";
import { useUsage } from "./use-usage";

interface FilterProps {
  range: Range;
  slice: SliceState;
}

/** The largest values of the range, with their names. Read once, and not kept live. */
function useLargest({ range, slice }: FilterProps, split: UsageSplit): UsageGroup[] {
  const tenant = split === "tenant" ? undefined : slice.filters.tenant;
  const { data } = useUsage(range, { split, tenant, top: 10 }, { once: true });
  return data?.split === split ? data.groups.filter(({ value }) => value !== null) : [];
}

function FilterForm(props: FilterProps & { close: () => void }): ReactNode {
  const { slice, close } = props;
  const { splits } = useScope();
  const [name, setName] = useState(slice.split ?? splits[0]!);
  const [typed, setTyped] = useState("");
  const listId = useId();
  const largest = useLargest(props, name);
  function apply(event: SubmitEvent): void {
    event.preventDefault();
    const text = typed.trim();
    const known =
      largest.find((group) => group.value === text) ?? largest.find((group) => group.name === text);
    if (text) slice.addFilters({ [name]: known?.value ?? text });
    close();
  }
  return (
    <form onSubmit={apply} className="flex w-64 flex-col gap-3 p-2">
      <Field label="Filter by">
        {(control) => (
          <Select {...control} value={name} onChange={({ target }) => setName(target.value as UsageSplit)}>
            <Options values={splits} labelOf={(split) => SPLIT_LABELS[split]} />
          </Select>
        )}
      </Field>
      <Field label="Value" hint="Choose one of the largest, or enter any ID.">
        {(control) => (
          <Input
            {...control}
            required
            list={listId}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        )}
      </Field>
      <datalist id={listId}>
        {largest.map((group) => (
          <option key={group.value} value={group.value!} label={group.name} />
        ))}
      </datalist>
      <Button type="submit" variant="primary">
        Apply
      </Button>
    </form>
  );
}

/** Keys and tenants are filtered by ID, and known by name. */
function NameOf(props: FilterProps & { name: UsageSplit; value: string }): ReactNode {
  return useLargest(props, props.name).find(({ value }) => value === props.value)?.name ?? props.value;
}

export function FilterControls(props: FilterProps): ReactNode {
  const { filters, removeFilter } = props.slice;
  const trigger = (
    <Button className="px-2.5">
      <ListFilter className="text-faint" /> Filter
    </Button>
  );
  return (
    <>
      <Popover label="Filter" trigger={trigger}>
        {(close) => <FilterForm {...props} close={close} />}
      </Popover>
      {(Object.entries(filters) as [UsageSplit, string][]).map(([name, value]) => (
        <span
          key={name}
          className="flex h-8 max-w-72 items-center gap-1.5 rounded-md bg-accent/10 pr-1 pl-2.5"
        >
          <span className="shrink-0 text-muted">{SPLIT_LABELS[name]}</span>{" "}
          <span title={value} className="truncate font-medium">
            {name === "key" || name === "tenant" ? <NameOf {...props} name={name} value={value} /> : value}
          </span>
          <IconButton
            label={`Remove the ${SPLIT_LABELS[name].toLowerCase()} filter`}
            className="size-6"
            onClick={() => removeFilter(name)}
          >
            <X />
          </IconButton>
        </span>
      ))}
    </>
  );
}
