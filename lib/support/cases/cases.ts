import { notify } from "@/lib/alerts/notify";
import type { Change } from "@/lib/audit/change";
import {
  CASE_LIMITS,
  type Case,
  type CaseChange,
  type CaseInput,
  type CaseMessage,
  type CaseStatus,
} from "@/lib/contracts/cases";
import { invalidField, SluiceError } from "@/lib/core/errors";
import { newId } from "@/lib/core/ids";
import { parseDecimal } from "@/lib/core/money";
import type { Transaction } from "@/lib/stores/postgres";
import { freezeEvidence } from "./evidence";
import {
  lockCase,
  lockCasesOf,
  messageView,
  pendingIn,
  subjectOf,
  viewOf,
  WITH_REFUNDS,
  type CaseRow,
  type Party,
} from "./rows";

const TITLE_LENGTH = 100;
const NOTICE_LENGTH = 400;

function excerpt(text: string, most: number): string {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > most
    ? `${letters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : letters.join("");
}

/** `key` tells the event from every other of its case. */
export function tell(
  tx: Transaction,
  audience: "operator" | "tenant",
  { id, tenantId }: CaseRow,
  { key, title, text }: Record<"key" | "title" | "text", string>,
): Promise<void> {
  const notice = { tenantId, key: `${id} ${key}`, title, text: excerpt(text, NOTICE_LENGTH) };
  return notify(tx, { kind: "case", audience, ...notice, path: `/cases/${id}`, facts: { case: id } });
}

export function inStatus(
  status: CaseStatus,
  row: CaseRow,
  nowMs: number = Date.now(),
): Pick<CaseRow, "status" | "resolvedAt"> {
  return { status, resolvedAt: status === "resolved" ? (row.resolvedAt ?? new Date(nowMs)) : null };
}

/** Support is never kept from opening a case. */
async function requireRoom(tx: Transaction, tenantId: string, party: Party): Promise<void> {
  const { unresolved } = CASE_LIMITS;
  if (
    party.isOperator ||
    (await tx.case.count({ where: { tenantId, status: { not: "resolved" } } })) < unresolved
  )
    return;
  throw new SluiceError(
    "conflict",
    `${unresolved} cases are unresolved, which is the most. Write in one of them instead.`,
  );
}

async function write(
  tx: Transaction,
  row: CaseRow,
  kind: CaseMessage["kind"],
  party: Party,
  text: string,
): Promise<CaseMessage> {
  const { messages } = CASE_LIMITS;
  // By kind, so that neither side can silence the other.
  if ((await tx.caseMessage.count({ where: { caseId: row.id, kind } })) >= messages)
    throw new SluiceError("conflict", `This case has ${messages} of these messages, which is the most.`);
  const data = { caseId: row.id, tenantId: row.tenantId, kind, author: party.actor, text };
  return messageView(await tx.caseMessage.create({ data }));
}

/** Writes to the other side, and tells it so. */
async function send(
  tx: Transaction,
  row: CaseRow,
  party: Party,
  title: string,
  text: string,
): Promise<CaseMessage> {
  const message = await write(tx, row, party.isOperator ? "support" : "tenant", party, text);
  await tell(tx, party.isOperator ? "tenant" : "operator", row, { key: message.id, title, text });
  return message;
}

function changeOf<T>(row: CaseRow, result: T, before: object | null, after: object): Change<T> {
  return { result, subject: subjectOf(row), tenantId: row.tenantId, before, after, documents: [] };
}

/** `nowMs` is for history that is made up, as the demo's is. */
export async function openCase(
  tx: Transaction,
  tenantId: string,
  party: Party,
  input: CaseInput,
  nowMs: number = Date.now(),
): Promise<Change<Case>> {
  // Asked before the evidence as well, so that a refusal is quick.
  await requireRoom(tx, tenantId, party);
  const { matter, evidence, json, digest } = await freezeEvidence(tenantId, input, nowMs);
  await lockCasesOf(tx, tenantId);
  await requireRoom(tx, tenantId, party);
  const row = await tx.case.create({
    data: {
      id: newId("case"),
      ...matter,
      kind: input.calls ? "calls" : input.period ? "period" : "top_up",
      title: excerpt(input.reason, TITLE_LENGTH),
      calls: evidence.calls,
      amount: parseDecimal(evidence.topUp?.credit ?? evidence.charge),
      digest,
      owner: party.isOperator ? party.person?.email : null,
      evidence: { create: { tenantId, json } },
    },
    include: WITH_REFUNDS,
  });
  await send(tx, row, party, party.isOperator ? "Support opened a case" : "New case", input.reason);
  return changeOf(row, viewOf(row), null, { ...viewOf(row), digest });
}

/** The tenant's message opens the case, even a resolved one. Support's answers it, and takes it if nobody has. */
export async function addMessage(
  tx: Transaction,
  tenantId: string,
  id: string,
  party: Party,
  text: string,
): Promise<Change<CaseMessage>> {
  const row = await lockCase(tx, id, tenantId);
  const resolved = row.status === "resolved";
  if (resolved) await requireRoom(tx, tenantId, party);
  const data = party.isOperator
    ? { ...inStatus(resolved ? "resolved" : "answered", row), owner: row.owner ?? party.person?.email }
    : inStatus("open", row);
  const { status } = await tx.case.update({ where: { id }, data });
  const message = await send(
    tx,
    row,
    party,
    party.isOperator ? "Support answered your case" : "New message in a case",
    text,
  );
  return changeOf(row, message, { status: row.status }, { status, message: message.id });
}

export async function addNote(
  tx: Transaction,
  id: string,
  party: Party,
  text: string,
): Promise<Change<CaseMessage>> {
  const row = await lockCase(tx, id);
  const note = await write(tx, row, "note", party, text);
  return changeOf(row, note, null, { note: note.id });
}

export async function putCase(
  tx: Transaction,
  id: string,
  { status, owner }: CaseChange,
  nowMs: number = Date.now(),
): Promise<Change<Case>> {
  const row = await lockCase(tx, id);
  if (owner && (await tx.user.count({ where: { email: owner, role: { not: null } } })) === 0)
    throw invalidField("owner", "must be one of the operator's people");
  if (status === "resolved" && pendingIn(row))
    throw new SluiceError("conflict", "A refund waits for a second person. Approve or decline it first.");
  const data = { owner, ...(status && inStatus(status, row, nowMs)) };
  const after = viewOf(await tx.case.update({ where: { id }, data, include: WITH_REFUNDS }));
  if (status === "resolved" && row.status !== status)
    await tell(tx, "tenant", row, {
      key: after.resolvedAt!,
      title: "Your case is resolved",
      text: row.title,
    });
  return changeOf(row, after, viewOf(row), after);
}
