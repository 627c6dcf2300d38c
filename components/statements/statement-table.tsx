import type { ReactNode } from "react";
import { formatCount } from "@/components/format/numbers";
import { cn } from "@/components/ui/cn";
import type { Figure, Statement } from "@/lib/contracts/statements";
import type { Money } from "@/lib/core/amounts";
import { lateText, sectionsOf } from "@/lib/core/statement-text";

const COUNTS = [
  { name: "calls", header: "Calls", className: "w-28 max-sm:hidden" },
  { name: "inputTokens", header: "Input tokens", className: "w-36 max-lg:hidden" },
  { name: "outputTokens", header: "Output tokens", className: "w-36 max-lg:hidden" },
] as const;

const LABEL = "px-4 py-2.5 text-left wrap-anywhere sm:px-5";
const NUMBER = "px-4 py-2.5 text-right align-top whitespace-nowrap tabular-nums sm:px-5";

interface RowProps {
  className?: string;
  counts?: Record<(typeof COUNTS)[number]["name"], number | null>;
  figure?: Figure;
  money: Money;
  children: ReactNode;
}

function Row({ className, counts, figure, money, children }: RowProps): ReactNode {
  return (
    <tr className="border-t">
      <th scope="row" className={cn(LABEL, "font-normal", className)}>
        {children}
      </th>
      {COUNTS.map(({ name, className }) => (
        <td key={name} className={cn(NUMBER, "text-muted", className)}>
          {typeof counts?.[name] === "number" && formatCount(counts[name])}
        </td>
      ))}
      <td title={figure && `Exactly ${money.exact(figure.exact)}`} className={cn(NUMBER, className)}>
        {figure && money.figure(figure.amount)}
      </td>
    </tr>
  );
}

export function StatementTable({ statement, money }: { statement: Statement; money: Money }): ReactNode {
  const { month, opening, lines, closing } = statement;
  return (
    <table aria-label="Statement" className="w-full border-y">
      <thead className="bg-wash text-xs text-muted">
        <tr>
          <th className={cn(LABEL, "font-medium")}>Item</th>
          {COUNTS.map(({ header, className }) => (
            <th key={header} className={cn(NUMBER, "font-medium", className)}>
              {header}
            </th>
          ))}
          <th className={cn(NUMBER, "font-medium sm:w-40")}>
            Amount{money.unit && ` (${money.unit.plural})`}
          </th>
        </tr>
      </thead>
      <tbody>
        <Row className="font-semibold" figure={opening} money={money}>
          Opening balance
        </Row>
      </tbody>
      {sectionsOf(lines).map(({ name, headed, lines: own }) => (
        <tbody key={name}>
          {headed && <Row money={money}>{name}</Row>}
          {own.map((line) => (
            <Row key={line.period + line.label} counts={line} figure={line} money={money}>
              <div className={cn(headed && "pl-4")}>
                {line.label} <div className="text-xs text-warn">{lateText(line.period, month)}</div>
              </div>
            </Row>
          ))}
        </tbody>
      ))}
      <tfoot className="bg-wash">
        <Row className="font-semibold" figure={closing} money={money}>
          Closing balance
        </Row>
      </tfoot>
    </table>
  );
}
