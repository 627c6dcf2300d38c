import type { ReactNode } from "react";
import { useFormContext } from "react-hook-form";
import { Amount } from "@/components/format/amounts";
import { countOf } from "@/components/format/numbers";
import { useFault } from "@/components/forms/fields";
import { Notice } from "@/components/ui/notice";
import type { Pack } from "@/lib/contracts/payments";
import { formatPrice } from "@/lib/core/currencies";

export function formatLifetime({ expiryDays }: Pack): string {
  return expiryDays ? `Valid for ${countOf(expiryDays, "day")}` : "Never expires";
}

/** The field `pack` of a form. */
export function PackChoice({ packs }: { packs: Pack[] }): ReactNode {
  const { register } = useFormContext();
  const fault = useFault("pack");
  return (
    <div role="radiogroup" aria-label="Pack" className="flex flex-col gap-2">
      {packs.map((pack) => (
        <label
          key={pack.id}
          className="flex cursor-pointer items-center gap-3 rounded-md border px-3 py-2 hover:bg-wash has-checked:border-accent"
        >
          <input type="radio" value={pack.id} className="accent-action" {...register("pack")} />
          <span className="min-w-0 flex-1">
            <span className="block font-medium tabular-nums">
              <Amount of={pack.credit} />
            </span>
            <span className="text-xs text-muted">{formatLifetime(pack)}</span>
          </span>
          <span className="text-muted tabular-nums">for {formatPrice(pack.price, pack.currency)}</span>
        </label>
      ))}
      {fault && <Notice tone="bad">{fault}</Notice>}
    </div>
  );
}
