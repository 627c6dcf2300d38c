"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { LIVE_MS } from "@/components/data/queries";
import { PageOrSection } from "@/components/shell/page-header";
import { Card } from "@/components/ui/card";
import { DownloadLink } from "@/components/ui/download-link";
import { Fact, Facts } from "@/components/ui/facts";
import { Pending } from "@/components/ui/states";
import { hrefOf } from "@/lib/client/client";
import { month as monthName, type Statement } from "@/lib/contracts/statements";
import { formatMomentIn, formatMonth } from "@/lib/core/months";
import { periodText, roundingText } from "@/lib/core/statement-text";
import { moneyOf, StatementStatus } from "./parts";
import { StatementTable } from "./statement-table";

function Sheet({ statement }: { statement: Statement }): ReactNode {
  const { operator, tenant, closedAt, timeZone } = statement;
  const money = moneyOf(statement, useInPortal());
  return (
    <>
      <div className="p-4 sm:p-5">
        <Facts>
          <Fact label="For">
            <div className="font-medium">{tenant.name}</div>
            <div className="whitespace-pre-line">{tenant.address.join("\n")}</div>
            {tenant.taxId && `Tax ID: ${tenant.taxId}`}
          </Fact>
          <Fact label="From">{operator}</Fact>
          <Fact label="Status">
            <StatementStatus closedAt={closedAt} />{" "}
            {closedAt ? formatMomentIn(closedAt, timeZone) : "It changes until the month closes"}
          </Fact>
        </Facts>
      </div>
      <StatementTable statement={statement} money={money} />
      <p className="px-4 py-3 text-xs text-faint sm:px-5">
        {periodText(statement)}. {roundingText(money.unit)}
      </p>
    </>
  );
}

export function StatementPage(): ReactNode {
  const { tenant, month } = useParams<{ tenant: string; month: string }>();
  const params = { tenant, month };
  const query = useQuery({
    queryKey: ["statements", tenant, month],
    queryFn: () => api.getStatement({ params }),
    refetchInterval: ({ state }) => state.data?.closedAt === null && LIVE_MS,
  });
  const { data } = query;
  const title = monthName.safeParse(month).success ? formatMonth(month) : "Statement";
  const files = (
    <div className="flex gap-2">
      <DownloadLink href={data && hrefOf("getStatementCsv", { params })}>CSV</DownloadLink>
      <DownloadLink href={data && hrefOf("getStatementPdf", { params })}>PDF</DownloadLink>
    </div>
  );
  return (
    <PageOrSection title={title} description="What moved your balance in this month." actions={files}>
      {data ? (
        <Card>
          <Sheet statement={data} />
        </Card>
      ) : (
        <Pending query={query} className="h-96" />
      )}
    </PageOrSection>
  );
}
