import { isTokenClass, TOKEN_CLASSES, type UsageClass } from "./usage";

/** The classes that vendors' bills tell apart. */
export const BILL_CLASSES = {
  input: "Input",
  cacheRead: "Cache reads",
  cacheWrite: "Cache writes",
  cacheWriteLong: "Long cache writes",
  output: "Output",
  tools: "Tools and storage",
  adjustment: "Credits and taxes",
} as const;
export type BillClass = keyof typeof BILL_CLASSES;

export function billClassOf(name: UsageClass): BillClass {
  if (!isTokenClass(name)) return "tools";
  const total = TOKEN_CLASSES[name];
  return total === "reasoning" ? "output" : total;
}

/** The UTC day of a time, such as 2027-01-02. */
export function dayOf(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10);
}
