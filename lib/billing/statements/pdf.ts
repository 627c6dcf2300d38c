import { buffer } from "node:stream/consumers";
import type { Download } from "@/lib/contracts/route";
import type { Statement } from "@/lib/contracts/statements";
import { moneyIn } from "@/lib/core/amounts";
import { formatMomentIn, formatMonth } from "@/lib/core/months";
import { lateText, periodText, roundingText, sectionsOf } from "@/lib/core/statement-text";

type Pdf = PDFKit.PDFDocument;

// Not imported, or Next would try to bundle the fonts.
const { resolve } = process.getBuiltinModule("module").createRequire(import.meta.url);
const [REGULAR, BOLD] = ["DejaVuSansCondensed", "DejaVuSansCondensed-Bold"].map((name) =>
  resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`),
) as [string, string];

/** The font lacks most other scripts, and pdfkit would put words that run from right to left in the wrong order. */
const UNPRINTABLE =
  /[^\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Armenian}\p{sc=Georgian}\p{sc=Common}\p{sc=Inherited}]/gu;

const [INK, MUTED, RULE] = ["#18181b", "#62626b", "#dcdce0"];
const MARGIN = 48;
const COLUMN_WIDTHS = [184, 60, 80, 75, 100];
const WIDTH = COLUMN_WIDTHS.reduce((sum, width) => sum + width);
const HALF = WIDTH / 2;
const PADDING = 5;
const INDENT = 10;

const printable = (text: string): string => text.normalize().replace(UNPRINTABLE, "\uFFFD");
const style = (pdf: Pdf, size: number, font = REGULAR, colour = INK): Pdf =>
  pdf.font(font).fontSize(size).fillColor(colour);

interface Row {
  cells: string[];
  font?: string;
  colour?: string;
  indent?: number;
  note?: string | null;
  /** Room to keep for what must follow on the same page. */
  keep?: number;
}

/** Begins a new page, under `header`, if the row does not fit. */
function drawRow(pdf: Pdf, row: Row, header?: Row): void {
  const { cells, font, colour, indent = 0, note, keep = 0 } = row;
  const [label = "", ...figures] = cells.map(printable);
  const options = { width: COLUMN_WIDTHS[0]! - indent };
  const height =
    style(pdf, 9, font).heightOfString(note ? `${label}\n${note}` : label, options) + 2 * PADDING;
  if (header && pdf.y + height + keep > pdf.page.maxY()) drawRow(pdf.addPage(), header);
  const top = pdf.y;
  style(pdf, 9, font, colour).text(label, MARGIN + indent, top + PADDING, options);
  if (note) style(pdf, 8, REGULAR, MUTED).text(note, options);
  let right = MARGIN + COLUMN_WIDTHS[0]!;
  figures.forEach((figure, index) => {
    const width = COLUMN_WIDTHS[index + 1]!;
    // A figure shrinks rather than wraps.
    const size = 9 * Math.min(1, (width - PADDING) / style(pdf, 9, font, colour).widthOfString(figure));
    right += width;
    pdf.fontSize(size).text(figure, right - pdf.widthOfString(figure), top + PADDING, { lineBreak: false });
  });
  pdf.y = top + height;
  pdf
    .moveTo(MARGIN, pdf.y)
    .lineTo(MARGIN + WIDTH, pdf.y)
    .lineWidth(0.5)
    .stroke(RULE);
}

function drawHead(pdf: Pdf, statement: Statement): void {
  const { operator, month, tenant, closedAt, timeZone } = statement;
  style(pdf, 11, BOLD, MUTED).text(printable(operator));
  style(pdf, 20, BOLD)
    .moveDown(0.3)
    .text(`${closedAt ? "Statement" : "Draft statement"} for ${formatMonth(month)}`);
  const top = pdf.y + 20;
  const block = (left: number, y: number, title: string, lines: string[]): number => {
    const options = { width: HALF - 16, lineGap: 2 };
    style(pdf, 8, REGULAR, MUTED).text(title, left, y, options);
    return style(pdf, 9.5).text(printable(lines.join("\n")), options).y + 8;
  };
  const taxId = tenant.taxId ? [`Tax ID: ${tenant.taxId}`] : [];
  const leftEnd = block(MARGIN, top, "For", [tenant.name, ...tenant.address, ...taxId]);
  let rightEnd = block(MARGIN + HALF, top, "Tenant", [tenant.id]);
  rightEnd = block(MARGIN + HALF, rightEnd, "Period", [periodText(statement)]);
  rightEnd = block(MARGIN + HALF, rightEnd, "Closed", [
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

function drawFeet(pdf: Pdf, { tenant, month }: Statement): void {
  const { count } = pdf.bufferedPageRange();
  for (let page = 0; page < count; page++) {
    pdf.switchToPage(page);
    const text = `${tenant.id} · ${month} · Page ${page + 1} of ${count}`;
    style(pdf, 8, REGULAR, MUTED).text(text, MARGIN, pdf.page.maxY() + 16, { lineBreak: false });
  }
}

/** A closed statement gives the same bytes each time. */
export async function statementPdf(statement: Statement): Promise<Download> {
  const { default: PdfDocument } = await import("pdfkit");
  const { tenant, month, operator, closedAt, creditUnit } = statement;
  const CreationDate = closedAt ? new Date(closedAt) : new Date();
  const info = { Title: `Statement for ${formatMonth(month)}`, Author: operator, CreationDate };
  const pdf = new PdfDocument({
    size: "A4",
    margin: MARGIN,
    font: REGULAR,
    bufferPages: true,
    lang: "en",
    info,
  });
  drawHead(pdf, statement);
  drawTable(pdf, statement);
  const notes = [roundingText(creditUnit)];
  if (printable(JSON.stringify([tenant, operator, creditUnit])).includes("\uFFFD"))
    notes.push("\uFFFD stands for a letter that this PDF cannot print. The statement's page has it.");
  style(pdf, 8, REGULAR, MUTED).text(printable(notes.join(" ")), MARGIN, pdf.y + 14, { width: WIDTH });
  drawFeet(pdf, statement);
  pdf.end();
  return {
    mediaType: "application/pdf",
    name: `statement-${tenant.id}-${month}.pdf`,
    body: await buffer(pdf),
  };
}
