import { buffer } from "node:stream/consumers";

export type Pdf = PDFKit.PDFDocument;

// Not imported, or Next would try to bundle the fonts.
const { resolve } = process.getBuiltinModule("module").createRequire(import.meta.url);
export const [REGULAR, BOLD] = ["DejaVuSansCondensed", "DejaVuSansCondensed-Bold"].map((name) =>
  resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`),
) as [string, string];

/** The font lacks most other scripts, and pdfkit would put words that run from right to left in the wrong order. */
const UNPRINTABLE =
  /[^\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Armenian}\p{sc=Georgian}\p{sc=Common}\p{sc=Inherited}]/gu;

const [INK, RULE] = ["#18181b", "#dcdce0"];
export const MUTED = "#62626b";
export const MARGIN = 48;
const COLUMN_WIDTHS = [184, 60, 80, 75, 100];
export const WIDTH = COLUMN_WIDTHS.reduce((sum, width) => sum + width);
export const HALF = WIDTH / 2;
const PADDING = 5;

export const printable = (text: string): string => text.normalize().replace(UNPRINTABLE, "\uFFFD");
export const style = (pdf: Pdf, size: number, font = REGULAR, colour = INK): Pdf =>
  pdf.font(font).fontSize(size).fillColor(colour);

export interface Row {
  cells: string[];
  font?: string;
  colour?: string;
  indent?: number;
  note?: string | null;
  /** Room to keep for what must follow on the same page. */
  keep?: number;
}

/** Begins a new page, under `header`, if the row does not fit. */
export function drawRow(pdf: Pdf, row: Row, header?: Row): void {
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

/** A titled paragraph in half of the page's width. Returns where the next may begin. */
export function drawBlock(pdf: Pdf, left: number, y: number, title: string, lines: string[]): number {
  const options = { width: HALF - 16, lineGap: 2 };
  style(pdf, 8, REGULAR, MUTED).text(title, left, y, options);
  return style(pdf, 9.5).text(printable(lines.join("\n")), options).y + 8;
}

export async function beginPdf(info: PDFKit.DocumentInfo): Promise<Pdf> {
  const { default: PdfDocument } = await import("pdfkit");
  return new PdfDocument({ size: "A4", margin: MARGIN, font: REGULAR, bufferPages: true, lang: "en", info });
}

/** Numbers the pages, after `foot`. */
export function endPdf(pdf: Pdf, foot: string): Promise<Buffer> {
  const { count } = pdf.bufferedPageRange();
  for (let page = 0; page < count; page++) {
    pdf.switchToPage(page);
    const text = `${foot} · Page ${page + 1} of ${count}`;
    style(pdf, 8, REGULAR, MUTED).text(text, MARGIN, pdf.page.maxY() + 16, { lineBreak: false });
  }
  pdf.end();
  return buffer(pdf);
}
