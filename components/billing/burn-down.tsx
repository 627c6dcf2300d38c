import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ChartCard } from "@/components/charts/chart-card";
import type { Series } from "@/components/charts/series";
import { api } from "@/components/data/api";
import { NONE } from "@/components/format/numbers";
import { formatDay } from "@/components/format/times";
import { useMoney } from "@/components/format/use-money";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { ErrorCard } from "@/components/ui/states";
import type { BurnDown } from "@/lib/contracts/billing";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";

type Day = BurnDown["days"][number];

function outlookOf({ runsOutAt, dailyBurn, days }: BurnDown, nowMs: number): string {
  if (runsOutAt)
    return Date.parse(runsOutAt) <= nowMs + MINUTE_MS
      ? "Out of credit"
      : `Runs out on ${formatDay(runsOutAt)}`;
  return dailyBurn === "0" ? "No recent charges" : `Lasts beyond ${formatDay(days.at(-1)!.start)}`;
}

export function BurnDownChart(): ReactNode {
  const tenant = useTenantId();
  const money = useMoney();
  const query = useQuery({
    queryKey: ["burn-down", tenant],
    queryFn: () => api.getBurnDown({ params: { tenant } }),
    refetchInterval: MINUTE_MS / 2,
  });
  const { data, dataUpdatedAt, error } = query;
  if (error && !data) return <ErrorCard query={query} />;
  const figure = (
    name: Exclude<keyof Day, "start">,
  ): Pick<Series<Day>, "value"> & { text: (day: Day) => string } => ({
    value: (day) => (day[name] === null ? null : Number(day[name])),
    text: (day) => (day[name] === null ? NONE : money.brief(day[name])),
  });
  return (
    <ChartCard<Day>
      tall
      title="Burn-down"
      shape="lines"
      series={[
        { label: "Balance", colour: "blue", ...figure("balance") },
        { label: "Forecast", colour: "violet", dashed: true, ...figure("forecast") },
      ]}
      notes={[
        { label: "To be granted", text: figure("granted").text },
        { label: "To expire", text: figure("expiring").text },
      ]}
      formatTick={(value) => money.short(value.toFixed(9))}
      emptyText="No balance in the last month"
      data={
        data && {
          points: data.days,
          stepMs: DAY_MS,
          timeZone: data.timeZone,
          headline: outlookOf(data, dataUpdatedAt),
          aside: data.dailyBurn !== "0" && `at ${money.brief(data.dailyBurn)} a day`,
        }
      }
    />
  );
}
