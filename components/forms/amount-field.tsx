import type { ComponentProps, ReactNode } from "react";
import { useMoney } from "@/components/format/use-money";
import type { InputProps } from "@/components/ui/controls";
import type { Money } from "@/lib/core/amounts";
import { SluiceError } from "@/lib/core/errors";
import { ONE, parseDecimal } from "@/lib/core/money";
import { MOST_ALLOWANCE } from "@/lib/contracts/fields";
import { TextField } from "./fields";
import { plainAmount } from "./values";

/** What marks an input as holding an amount. */
export function amountInput({ unit }: Money): InputProps {
  return { inputMode: "decimal", ...(unit ? { unit: unit.plural } : { leading: "$" }) };
}

/** Fill it with `money.toTyped`, and read it with `typedDollars`. */
export function AmountField(props: ComponentProps<typeof TextField>): ReactNode {
  return <TextField {...amountInput(useMoney())} setValueAs={plainAmount} {...props} />;
}

/** Throws a fault for the field, in the unit that was typed. `most` is in dollars. */
export function typedDollars(money: Money, field: string, text: string, most = MOST_ALLOWANCE): string {
  const refuse = (problem: string): never => {
    throw new SluiceError("invalid_request", `${field} must ${problem}`, field);
  };
  const steps = /\.\d{3}/.test(text) ? `, in steps of ${money.exact(1n)}` : "";
  const dollars = money.fromTyped(text) ?? refuse(`be a number such as 25 or 2.50${steps}`);
  const limit = BigInt(most) * ONE;
  return parseDecimal(dollars) > limit ? refuse(`be at most ${money.exact(limit)}`) : dollars;
}
