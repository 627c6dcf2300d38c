import type { Download } from "@/lib/contracts/route";
import type { Statement } from "@/lib/contracts/statements";
import { moneyIn } from "@/lib/core/amounts";
import { csvFile } from "../reports/csv";

const COLUMNS = [
  "tenant",
  "name",
  "month",
  "status",
  "period",
  "kind",
  "label",
  "model",
  "calls",
  "inputTokens",
  "outputTokens",
  "amount",
  "exact",
];

export function statementCsv(statement: Statement): Download {
  const { tenant, month, closedAt, creditUnit, opening, lines, closing } = statement;
  const status = closedAt ? "closed" : "draft";
  const { toTyped } = moneyIn(creditUnit);
  const rows = [
    { kind: "opening", label: "Opening balance", period: month, ...opening },
    ...lines,
    { kind: "closing", label: "Closing balance", period: month, ...closing },
  ].map((row) => {
    const inUnit = {
      unit: creditUnit?.plural,
      amountInUnit: toTyped(row.amount),
      exactInUnit: toTyped(row.exact),
    };
    return { tenant: tenant.id, name: tenant.name, month, status, ...row, ...inUnit };
  });
  const columns = creditUnit ? [...COLUMNS, "unit", "amountInUnit", "exactInUnit"] : COLUMNS;
  return csvFile(`statement-${tenant.id}-${month}`, columns, [rows]);
}
