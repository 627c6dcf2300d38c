"use client";

import dynamic from "next/dynamic";
import { type ReactNode, useEffect, useState } from "react";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Skeleton } from "@/components/ui/states";
import { type ChartActions, type ChartSpec, idOf, type Step, Swatch, type Timeline } from "./series";
import type { TimeChart as Chart } from "./time-chart";

export interface ChartCardProps<Point> extends ChartSpec<Point>, ChartActions<Point> {
  title: string;
  /** Undefined while loading. */
  data?: Timeline<Point> & { headline: string; aside: ReactNode };
  emptyText: string;
  tall?: boolean;
  /** At the top right. */
  action?: ReactNode;
}

function Blank({ children }: { children?: ReactNode }): ReactNode {
  return (
    <p className="grid h-full place-items-center rounded-md bg-wash px-4 text-center text-faint">
      {children}
    </p>
  );
}

const TimeChart = dynamic(async () => (await import("./time-chart")).TimeChart<Step>, {
  ssr: false,
  loading: () => <Blank />,
}) as typeof Chart;

export function ChartCard<Point extends Step>(props: ChartCardProps<Point>): ReactNode {
  const { title, data, emptyText, tall, action, ...spec } = props;
  const [hidden, setHidden] = useState<string[]>([]);
  // Fetches Recharts beside the data, and not after it.
  useEffect(() => void import("./time-chart"), []);
  const present = spec.series.filter(({ value }) => data?.points.some((point, index) => value(point, index)));
  const shown = present.filter((series) => !hidden.includes(idOf(series)));
  const toggle = (id: string): void =>
    setHidden(hidden.includes(id) ? hidden.filter((other) => other !== id) : [...hidden, id]);
  return (
    <Card aria-label={title} className={cn("flex flex-col p-4 pb-3", tall ? "h-80 sm:h-88" : "h-76")}>
      <div className="flex h-5 items-center justify-between gap-4">
        <h3 className="truncate font-medium text-muted">{title}</h3>
        {action}
      </div>
      <p className="flex h-8 items-baseline gap-2 whitespace-nowrap">
        <span className="text-xl leading-8 font-semibold tracking-tight tabular-nums">
          {data?.headline ?? <Skeleton className="h-5" />}
        </span>{" "}
        <span className="truncate text-faint">{data?.aside}</span>
      </p>
      {/* A legend of several rows takes its room from the chart, so the card never changes height. */}
      <div className="mt-2 min-h-0 flex-1">
        {data && shown.length > 0 ? (
          <TimeChart {...spec} {...data} label={title} series={shown} />
        ) : (
          <Blank>{data && (present.length > 0 ? "Every series is hidden" : emptyText)}</Blank>
        )}
      </div>
      {present.length === 0 ? (
        <span className="mt-1 h-6" />
      ) : (
        <div
          role="group"
          aria-label="Series"
          className="@container -mx-1.5 mt-1 flex max-h-18 min-h-6 shrink-0 flex-wrap overflow-y-auto text-xs"
        >
          {present.map((series) => (
            <button
              key={idOf(series)}
              type="button"
              title={series.label}
              aria-pressed={shown.includes(series)}
              onClick={() => toggle(idOf(series))}
              className="flex h-6 max-w-32 @xl:max-w-52 items-center gap-1.5 rounded px-1.5 text-muted -outline-offset-2 hover:bg-hover aria-[pressed=false]:text-faint aria-[pressed=false]:line-through aria-[pressed=false]:*:first:opacity-30"
            >
              <Swatch colour={series.colour} line={spec.shape !== "stacked"} />
              <span className="truncate">{series.label}</span>
            </button>
          ))}
        </div>
      )}
    </Card>
  );
}
