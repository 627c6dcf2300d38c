import { ListFilter, Search, X } from "lucide-react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { useInPortal } from "@/components/access/principal";
import { useMoney } from "@/components/format/use-money";
import { amountInput } from "@/components/forms/amount-field";
import { Button } from "@/components/ui/button";
import { Input, LabelledOptions, Select } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { Popover } from "@/components/ui/popover";
import { callRoutes } from "@/lib/contracts/calls";
import { DECIMAL_PATTERN } from "@/lib/core/money";
import { FILTER_LABELS, type FilterName, type Filters, type FilterValues } from "./use-filters";

/** The address has it in dollars, or holds whatever was typed there. */
function leastCharge({ minCharge = "" }: FilterValues, write: (dollars: string) => string): string {
  return DECIMAL_PATTERN.test(minCharge) ? write(minCharge) : minCharge;
}

function FilterForm({ filters, close }: { filters: Filters; close: () => void }): ReactNode {
  const money = useMoney();
  const [typed, setTyped] = useState<FilterValues>({
    ...filters.values,
    minCharge: leastCharge(filters.values, money.toTyped),
  });
  const [errors, setErrors] = useState<FilterValues>({});
  function apply(event: SubmitEvent): void {
    event.preventDefault();
    const minCharge = typed.minCharge?.trim() ? money.fromTyped(typed.minCharge) : "";
    if (minCharge === null) return setErrors({ minCharge: "This must be a number such as 0.25." });
    const values = Object.entries({ ...typed, minCharge }).map(([name, value]) => [name, value.trim()]);
    const { error } = callRoutes.listAllCalls.query.safeParse(
      Object.fromEntries(values.filter(([, value]) => value)),
    );
    if (error)
      return setErrors(
        Object.fromEntries(error.issues.map(({ path, message }) => [path[0], `This ${message}.`])),
      );
    filters.set(Object.fromEntries(values));
    close();
  }
  return (
    <form onSubmit={apply} className="grid grid-cols-2 gap-3">
      {filters.names.map((name) => {
        const [value, choices] = [typed[name] ?? "", filters.choices[name]];
        const onChange = ({ target }: { target: { value: string } }): void =>
          setTyped({ ...typed, [name]: target.value });
        return (
          <Field key={name} label={FILTER_LABELS[name]} error={errors[name]}>
            {(control) =>
              choices ? (
                <Select {...control} value={value} onChange={onChange}>
                  <LabelledOptions labels={{ [value]: value, "": "Any", ...choices }} />
                </Select>
              ) : (
                <Input
                  {...control}
                  value={value}
                  onChange={onChange}
                  {...(name === "minCharge" && amountInput(money))}
                  placeholder={name === "tenant" || name === "key" ? "Its ID" : "Any"}
                />
              )
            }
          </Field>
        );
      })}
      <Button type="submit" variant="primary" className="col-span-2">
        Apply filters
      </Button>
    </form>
  );
}

export function FilterMenu({ filters }: { filters: Filters }): ReactNode {
  const trigger = (
    <Button className="px-2.5">
      <ListFilter className="text-faint" /> Filter
    </Button>
  );
  return (
    <Popover label="Filters" trigger={trigger} className="w-[min(26rem,100vw-2rem)] p-3">
      {(close) => <FilterForm filters={filters} close={close} />}
    </Popover>
  );
}

export function FilterChips({ filters: { values, choices, set } }: { filters: Filters }): ReactNode {
  const money = useMoney();
  return (Object.entries(values) as [FilterName, string][]).map(([name, value]) => (
    <button
      key={name}
      type="button"
      title="Remove this filter"
      onClick={() => set({ [name]: "" })}
      className="flex h-7 max-w-full items-center gap-1.5 rounded-full border bg-wash pr-2 pl-2.5 text-xs hover:bg-hover"
    >
      <span className="shrink-0 text-muted">{FILTER_LABELS[name]}</span>{" "}
      <span className="truncate font-medium">
        {name === "minCharge"
          ? leastCharge(values, money.exact)
          : (new Map(Object.entries(choices[name] ?? {})).get(value) ?? value)}
      </span>
      <X aria-hidden className="size-3 shrink-0 text-faint" />
    </button>
  ));
}

/** Ids are pasted whole, so it searches as the text changes. */
export function SearchBox({ filters }: { filters: Filters }): ReactNode {
  const label = useInPortal() ? "Call ID" : "Call ID or provider's request ID";
  return (
    <Input
      type="search"
      aria-label={label}
      placeholder={label}
      leading={<Search />}
      maxLength={200}
      value={filters.search}
      onChange={({ target }) => filters.set({ search: target.value.trim() })}
      className="w-full sm:w-72"
    />
  );
}
