import { MAX_BILL_DAYS } from "@/lib/contracts/bills";
import { invalidField } from "@/lib/core/errors";
import { DAY_MS } from "@/lib/core/time";
import type { Days } from "./days";

export function checkSpan({ from, to }: Days): void {
  const days = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  if (days >= 1 && days <= MAX_BILL_DAYS) return;
  throw invalidField("from", `must be one of the ${MAX_BILL_DAYS} days up to ${to}`);
}
