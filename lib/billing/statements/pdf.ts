import type { Download } from "@/lib/contracts/route";
import type { Statement } from "@/lib/contracts/statements";
import { moneyIn } from "@/lib/core/amounts";
import { formatMomentIn, formatMonth } from "@/lib/core/months";
import { lateText, periodText, roundingText, sectionsOf } from "@/lib/core/statement-text";
import {
  beginPdf,
  BOLD,
  drawBlock,
  drawRow,
  endPdf,
  HALF,
  MARGIN,
  MUTED,
  printable,
  REGULAR,
  style,
  WIDTH,
  type Pdf,
  type Row,
} from "../pdf";

const INDENT = 10;

function drawHead(pdf: Pdf, statement: Statement): void {
  const { operator, month, tenant, closedAt, timeZone } = statement;
  style(pdf, 11, BOLD, MUTED).text(printable(operator));
  style(pdf, 20, BOLD)
    .moveDown(0.3)
    .text(`${closedAt ? "Statement" : "Draft statement"} for ${formatMonth(month)}`);
  const top = pdf.y + 20;
  const taxId = tenant.taxId ? [`Tax ID: ${tenant.taxId}`] : [];
  const leftEnd = drawBlock(pdf, MARGIN, top, "For", [tenant.name, ...tenant.address, ...taxId]);
  let rightEnd = drawBlock(pdf, MARGIN + HALF, top, "Tenant", [tenant.id]);
  rightEnd = drawBlock(pdf, MARGIN + HALF, rightEnd, "Period", [periodText(statement)]);
  rightEnd = drawBlock(pdf, MARGIN + HALF, rightEnd, "Closed", [
    closedAt ? formatMomentIn(closedAt, timeZone) : "Not yet",
  ]);
  pdf.y = Math.max(leftEnd, rightEnd) + 12;
}

function drawTable(pdf: Pdf, { month, creditUnit, opening, lines, closing }: Statement): void {
  const { figure } = moneyIn(creditUnit);
  const amountHeading = creditUnit ? `Amount (${creditUnit.plural})` : "Amount";
  const header = { cells: ["Item", "Calls", "Input tokens", "Output tokens", amountHeading], colour: MUTED };
  const balance = (label: string, amount: string): Row => ({
    cells: [label, "", "", "", figure(amount)],
    font: BOLD,
  });
  drawRow(pdf, header);
  drawRow(pdf, balance("Opening balance", opening.amount), header);
  for (const { name, headed, lines: own } of sectionsOf(lines)) {
    if (headed) drawRow(pdf, { cells: [name], keep: 40 }, header);
    for (const { label, period, calls, inputTokens, outputTokens, amount } of own) {
      const counts = [calls, inputTokens, outputTokens].map((count) => count?.toLocaleString("en-US") ?? "");
      const cells = [label, ...counts, figure(amount)];
      drawRow(pdf, { cells, indent: headed ? INDENT : 0, note: lateText(period, month) }, header);
    }
  }
  drawRow(pdf, { ...balance("Closing balance", closing.amount), keep: 50 }, header);
}

/** A closed statement gives the same bytes each time. */
export async function statementPdf(statement: Statement): Promise<Download> {
  const { tenant, month, operator, closedAt, creditUnit } = statement;
  const CreationDate = closedAt ? new Date(closedAt) : new Date();
  const info = { Title: `Statement for ${formatMonth(month)}`, Author: operator, CreationDate };
  const pdf = await beginPdf(info);
  drawHead(pdf, statement);
  drawTable(pdf, statement);
  const notes = [roundingText(creditUnit)];
  if (printable(JSON.stringify([tenant, operator, creditUnit])).includes("\uFFFD"))
    notes.push("\uFFFD stands for a letter that this PDF cannot print. The statement's page has it.");
  style(pdf, 8, REGULAR, MUTED).text(printable(notes.join(" ")), MARGIN, pdf.y + 14, { width: WIDTH });
  return {
    mediaType: "application/pdf",
    name: `statement-${tenant.id}-${month}.pdf`,
    body: await endPdf(pdf, `${tenant.id} · ${month}`),
  };
}
