import { useState, type ComponentProps, type ReactNode } from "react";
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

/** Takes an amount with its thousands grouped. Where a comma is the decimal mark that means another, so it says how it reads it. */
export function DecimalField({ hint, ...props }: ComponentProps<typeof TextField>): ReactNode {
  const [typed, setTyped] = useState("");
  const plain = plainAmount(typed);
  return (
    <TextField
      inputMode="decimal"
      setValueAs={plainAmount}
      onInput={(event) => setTyped(event.currentTarget.value.trim())}
      hint={plain === typed ? hint : `Read as ${plain}.`}
      {...props}
    />
  );
}

/** Fill it with `money.toTyped`, and read it with `typedDollars`. */
export function AmountField(props: ComponentProps<typeof TextField>): ReactNode {
  return <DecimalField {...amountInput(useMoney())} {...props} />;
}

/** Throws a fault for the field, in the unit that was typed. `most` is in dollars. */
export function typedDollars(money: Money, field: string, text: string, most = MOST_ALLOWANCE): string {
  const refuse = (problem: string): never => {
    throw new SluiceError("invalid_request", `${field} must ${problem}`, field);
  };
  const hasManyDecimals = /\.\d{3}/.test(text);
  const steps = hasManyDecimals ? `, in steps of ${money.exact(1n)}` : "";
  const dollars = money.fromTyped(text) ?? refuse(`be a number such as 25 or 2.50${steps}`);
  const limit = BigInt(most) * ONE;
  return parseDecimal(dollars) > limit ? refuse(`be at most ${money.exact(limit)}`) : dollars;
}
