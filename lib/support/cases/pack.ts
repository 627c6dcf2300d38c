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
} from "@/lib/billing/pdf";
import { readLetterhead, recipientOf } from "@/lib/billing/statements/compose";
import { readBillingDetails } from "@/lib/billing/top-ups/billing-details";
import { viewOf as topUpView } from "@/lib/billing/top-ups/rows";
import type { Evidence, EvidenceGroup, ItemisedCall } from "@/lib/contracts/case-evidence";
import type { CaseDetail } from "@/lib/contracts/cases";
import type { Download } from "@/lib/contracts/route";
import type { Statement } from "@/lib/contracts/statements";
import type { TopUp } from "@/lib/contracts/top-ups";
import { moneyIn, type Money } from "@/lib/core/amounts";
import { formatPrice } from "@/lib/core/currencies";
import { formatMomentIn } from "@/lib/core/months";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { readEvidence } from "./evidence";
import { readTenantsCase } from "./rows";

interface Pack {
  operator: string;
  money: Money;
  tenant: Statement["tenant"];
  case: CaseDetail;
  evidence: Evidence;
  /** As they are now, so with any refund or chargeback since. */
  topUps: TopUp[];
}

const MOST_TOP_UPS = 10;
/** Banks limit the pages that they take. */
const MOST_ITEMISED = 10;
/** Laying out text is slow, and may share its thread with the gateway. */
const MOST_CHARACTERS = 60_000;

const at = (time: string): string => formatMomentIn(time, "UTC");
const counted = (count: number): string => count.toLocaleString("en-US");
const heads = (...cells: string[]): Row => ({ cells, colour: MUTED });

/** Everything is read as the tenant, whoever asks, so the pack can hold nothing that the tenant may not see. */
async function readPack(tenantId: string, caseId: string): Promise<Pack> {
  const { operator, creditUnit } = await readLetterhead(reportsDb());
  return withTenant(tenantId, async (tx) => {
    const detail = await readTenantsCase(tx, caseId);
    const { name } = await tx.tenant.findUniqueOrThrow({ where: { id: tenantId } });
    const topUps = await tx.topUp.findMany({
      where: detail.topUp
        ? { id: detail.topUp }
        : { tenantId, status: "credited", createdAt: { lte: detail.createdAt } },
      orderBy: { serial: "desc" },
      take: MOST_TOP_UPS,
    });
    return {
      operator,
      money: moneyIn(creditUnit),
      tenant: recipientOf({ id: tenantId, name, details: await readBillingDetails(tx, tenantId) }),
      case: detail,
      evidence: await readEvidence(tx, caseId),
      topUps: topUps.map(topUpView),
    };
  });
}

function keepRoom(pdf: Pdf, height: number): void {
  if (pdf.y + height > pdf.page.maxY()) pdf.addPage();
}

function drawHeading(pdf: Pdf, title: string): void {
  keepRoom(pdf, 100);
  style(pdf, 12, BOLD)
    .text(title, MARGIN, pdf.y + 18)
    .moveDown(0.3);
}

function drawText(pdf: Pdf, text: string, size = 9.5, colour?: string): void {
  style(pdf, size, REGULAR, colour).text(printable(text.replaceAll("\t", "  ")), MARGIN, pdf.y + 2, {
    width: WIDTH,
    lineGap: 2,
  });
}

function drawTable(pdf: Pdf, header: Row, rows: Row[]): void {
  if (rows.length === 0) return;
  keepRoom(pdf, 60);
  drawRow(pdf, header);
  for (const row of rows) drawRow(pdf, row, header);
  pdf.y += 6;
}

function drawHead(pdf: Pdf, { operator, tenant, money, case: detail }: Pack): void {
  const { id, period, topUp, callCount, status, createdAt, amount } = detail;
  style(pdf, 11, BOLD, MUTED).text(printable(operator));
  style(pdf, 20, BOLD).moveDown(0.3).text("Evidence pack");
  const top = pdf.y + 20;
  const taxId = tenant.taxId ? [`Tax ID: ${tenant.taxId}`] : [];
  const leftEnd = drawBlock(pdf, MARGIN, top, "Tenant", [
    tenant.name,
    ...tenant.address,
    ...taxId,
    `Account: ${tenant.id}`,
  ]);
  const calls = callCount === 1 ? "1 call" : `${counted(callCount)} calls`;
  const matter = topUp ? `Top-up ${topUp}` : period ? `${at(period.from)} to ${at(period.to)}` : calls;
  let rightEnd = drawBlock(pdf, MARGIN + HALF, top, "Case", [id, `Opened ${at(createdAt)}, now ${status}`]);
  rightEnd = drawBlock(pdf, MARGIN + HALF, rightEnd, "In dispute", [matter, money.exact(amount)]);
  pdf.y = Math.max(leftEnd, rightEnd) - 8;
}

function drawPurchases(pdf: Pdf, { topUps, money, evidence }: Pack): void {
  drawHeading(pdf, "What was bought");
  if (topUps.length === 0) return drawText(pdf, "No top-up had been credited when the case was opened.");
  const rows = topUps.map(({ id, createdAt, status, price, refunded, disputed, currency, credit }) => ({
    cells: [
      at(createdAt),
      ...[price, refunded, disputed].map((each) => formatPrice(each, currency)),
      money.exact(credit),
    ],
    note: `${id}, ${status}`,
  }));
  drawTable(
    pdf,
    heads(evidence.topUp ? "Top-up" : "Latest top-ups", "Price", "Refunded", "Charged back", "Credit"),
    rows,
  );
  if (!evidence.topUp) return;
  const { used, remaining } = evidence.topUp;
  drawText(
    pdf,
    `When the case was opened, calls had used ${money.exact(used)} of it, and ${money.exact(remaining)} was left.`,
  );
}

function drawUse(pdf: Pdf, { evidence, money }: Pack): void {
  drawHeading(pdf, "What it was used for");
  if (evidence.calls === 0) return drawText(pdf, "No call had drawn on it.");
  const rowOf = ({ name, calls, inputTokens, outputTokens, charge }: EvidenceGroup): Row => ({
    cells: [name, ...[calls, inputTokens, outputTokens].map(counted), money.exact(charge)],
  });
  const headerOf = (name: string): Row => heads(name, "Calls", "Input tokens", "Output tokens", "Charge");
  const total = { ...rowOf({ ...evidence, name: "All calls" }), font: BOLD };
  drawTable(pdf, headerOf("By model"), [...evidence.byModel.map(rowOf), total]);
  drawTable(pdf, headerOf("By API key"), evidence.byKey.map(rowOf));
}

function rowsOfCall(call: ItemisedCall, money: Money): Row[] {
  const marks = [call.estimated && "estimated", call.agrees === false && "recomputation differs"];
  const note = [at(call.startedAt), call.model, call.status, ...marks].filter(Boolean).join(" · ");
  const lines = call.lines.map((line) => ({
    cells: [
      line.class.replace(/[A-Z]/g, " $&").toLowerCase(),
      counted(line.quantity),
      money.figure(line.unitPrice),
      counted(line.per),
      money.figure(line.amount),
    ],
    indent: 10,
    colour: MUTED,
  }));
  return [{ cells: [call.id, "", "", "", money.exact(call.charge)], note, keep: 40 }, ...lines];
}

function drawExplanation(pdf: Pdf, { evidence, money }: Pack): void {
  const { calls, estimatedCalls, explanation, dearestCalls } = evidence;
  if (calls === 0) return;
  drawHeading(pdf, "How it was charged");
  if (explanation) drawText(pdf, `${explanation}\n\n`);
  const estimates =
    estimatedCalls > 0 ? ` The usage of ${counted(estimatedCalls)} of them is a marked estimate.` : "";
  drawText(
    pdf,
    `Calls are charged for their usage, at the rates in force when they began.${estimates} The CSV lists every call.`,
  );
  const shown = dearestCalls.slice(0, MOST_ITEMISED);
  const header = heads(
    shown.length < calls ? `The ${shown.length} dearest calls` : "Call",
    "Quantity",
    "Rate",
    "Per",
    "Amount",
  );
  drawTable(
    pdf,
    header,
    shown.flatMap((call) => rowsOfCall(call, money)),
  );
}

function drawMessages(pdf: Pdf, { case: { messages }, operator }: Pack): void {
  drawHeading(pdf, "Messages");
  let room = MOST_CHARACTERS;
  const shown = messages.filter(({ text }) => (room -= text.length) >= 0);
  for (const { author, createdAt, text } of shown) {
    keepRoom(pdf, 40);
    const name = author ? author.replace(/^user:/, "") : `${operator} support`;
    drawText(pdf, `${name} · ${at(createdAt)}`, 8, MUTED);
    drawText(pdf, text.replace(/\n\s*\n/g, "\n\n"));
    pdf.y += 6;
  }
  if (shown.length < messages.length)
    drawText(pdf, `Later messages, which the case's page has: ${messages.length - shown.length}.`, 8, MUTED);
}

function drawRefunds(pdf: Pdf, { case: { refunds, topUp }, money }: Pack): void {
  if (topUp) return;
  drawHeading(pdf, "Refunds");
  if (refunds.length === 0) return drawText(pdf, "Nothing has been refunded in this case.");
  const rows = refunds.map(({ createdAt, decidedAt, entry, amount }) => ({
    cells: [at(decidedAt ?? createdAt), "", "", `#${entry}`, money.exact(amount)],
  }));
  drawTable(pdf, heads("Given back as credit", "", "", "Ledger entry", "Amount"), rows);
}

export async function evidencePack(tenantId: string, caseId: string): Promise<Download> {
  const pack = await readPack(tenantId, caseId);
  const pdf = await beginPdf({ Title: `Evidence pack for ${caseId}`, Author: pack.operator });
  for (const draw of [drawHead, drawPurchases, drawUse, drawExplanation, drawMessages, drawRefunds])
    draw(pdf, pack);
  keepRoom(pdf, 50);
  pdf.y += 12;
  const frozen = `Times are in UTC. The evidence was frozen on ${at(pack.evidence.frozenAt)}, with the SHA-256 digest`;
  drawText(pdf, `${frozen}\n${pack.case.digest}`, 8, MUTED);
  if (printable(JSON.stringify(pack.case.messages) + JSON.stringify(pack.tenant)).includes("\uFFFD"))
    drawText(pdf, "\uFFFD stands for a letter that this PDF cannot print. The case's page has it.", 8, MUTED);
  return {
    mediaType: "application/pdf",
    name: `${caseId}.pdf`,
    body: await endPdf(pdf, `${tenantId} · ${caseId}`),
  };
}
