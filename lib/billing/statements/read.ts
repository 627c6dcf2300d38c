import type { Statement, StatementSummary } from "@/lib/contracts/statements";
import { SluiceError } from "@/lib/core/errors";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { formatMonth } from "@/lib/core/months";
import { reportsDb, withTenant } from "@/lib/stores/postgres";
import { requireTenant } from "@/lib/tenants/tenants";
import { composeStatements, isBlank, readLetterhead } from "./compose";

/** Newest first: the statements that are issued, and drafts of the months that have begun since. */
async function readStatements(tenantId: string, only?: string): Promise<Statement[]> {
  const letterhead = await readLetterhead(reportsDb());
  const unissued = await reportsDb().month.findMany({
    where: {
      id: only,
      startsAt: { lte: new Date() },
      OR: [{ closedAt: null }, { issuedThrough: { not: null } }],
    },
  });
  return withTenant(tenantId, async (tx) => {
    await requireTenant(tx, tenantId);
    const issued = await tx.statement.findMany({ where: { tenantId, month: only } });
    const statements = issued.map(({ document }) => document as Statement);
    for (const month of unissued.filter(({ id }) => !issued.some((each) => each.month === id))) {
      const [draft] = await composeStatements(tx, [tenantId], month, letterhead);
      if (!isBlank(draft!.statement)) statements.push(draft!.statement);
    }
    return statements.sort((a, b) => b.month.localeCompare(a.month));
  });
}

export async function listStatements(tenantId: string): Promise<{ items: StatementSummary[] }> {
  const items = (await readStatements(tenantId)).map((statement) => {
    const charges = statement.lines.filter(({ kind }) => kind === "charge");
    return {
      ...statement,
      charges: formatDecimal(charges.reduce((sum, { amount }) => sum - parseDecimal(amount), 0n)),
    };
  });
  return { items };
}

export async function getStatement(tenantId: string, month: string): Promise<Statement> {
  const [statement] = await readStatements(tenantId, month);
  if (!statement) throw new SluiceError("not_found", `There is no statement for ${formatMonth(month)}.`);
  return statement;
}
