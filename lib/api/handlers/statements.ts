import { creditCsv, getCreditReport } from "@/lib/billing/reports/credit";
import { getMargin, marginCsv } from "@/lib/billing/reports/margin";
import { usageCsv, usageJson } from "@/lib/billing/reports/usage-export";
import { statementCsv } from "@/lib/billing/statements/csv";
import { statementPdf } from "@/lib/billing/statements/pdf";
import { getStatement, listStatements } from "@/lib/billing/statements/read";
import type { Handlers } from "./handler";

export const statementHandlers = {
  listStatements: ({ params }) => listStatements(params.tenant),
  getStatement: ({ params }) => getStatement(params.tenant, params.month),
  getStatementPdf: async ({ params }) => statementPdf(await getStatement(params.tenant, params.month)),
  getStatementCsv: async ({ params }) => statementCsv(await getStatement(params.tenant, params.month)),
  getMargin: ({ query }) => getMargin(query),
  getMarginCsv: ({ query }) => marginCsv(query),
  getCreditReport,
  getCreditReportCsv: creditCsv,
  exportUsageCsv: ({ query }) => usageCsv(query),
  exportUsageJson: ({ query }) => usageJson(query),
} satisfies Partial<Handlers>;
