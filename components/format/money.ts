import { DOLLARS } from "@/lib/core/amounts";

// Always dollars, so for the console alone. What a tenant may see is written by `useMoney()`.
export const { exact: formatMoney, brief: formatMoneyBrief } = DOLLARS;
