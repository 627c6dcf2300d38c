import { RadioGroup } from "radix-ui";
import type { ReactNode } from "react";
import type { Colour } from "@/components/charts/series";
import { Sparkline } from "@/components/charts/sparkline";
import { Trend } from "@/components/charts/trend";
import { cn } from "@/components/ui/cn";
import { Skeleton } from "@/components/ui/states";
import { type Measure, MEASURES } from "@/components/usage/measures";
import type { Overview } from "@/lib/contracts/usage";

interface Tile {
  label: string;
  measure: Measure;
  colour: Colour;
  better?: "up" | "down";
}

const RULES = {
  revenue: { label: "Revenue", measure: MEASURES.chargeAndCost, colour: "blue", better: "up" },
  cost: { label: "Cost", measure: MEASURES.cost, colour: "amber" },
  margin: { label: "Margin", measure: MEASURES.margin, colour: "teal", better: "up" },
  tokens: { label: "Tokens", measure: MEASURES.tokens, colour: "blue" },
  "429s": { label: "429s", measure: MEASURES.all429s, colour: "amber", better: "down" },
  errors: { label: "Errors", measure: MEASURES.errors, colour: "red", better: "down" },
  latency: { label: "Latency p50", measure: MEASURES.latency, colour: "blue", better: "down" },
} satisfies Record<string, Tile>;

type TileName = keyof typeof RULES;
export const TILES: Record<TileName, Tile> = RULES;
export const TILE_NAMES = Object.keys(TILES) as TileName[];
const MONEY_TILES = 3;

interface TilesProps {
  overview?: Overview;
  live: boolean;
  chosen: TileName;
  onChoose: (name: TileName) => void;
}

/** The period's figures against those of the period before. The chosen one fills the main chart. */
export function Tiles({ overview, live, chosen, onChoose }: TilesProps): ReactNode {
  // The running step would end each line in a fall that is not real.
  const points =
    live && overview && overview.points.length > 2 ? overview.points.slice(0, -1) : overview?.points;
  return (
    <RadioGroup.Root
      aria-label="Figure to chart"
      value={chosen}
      onValueChange={(name) => onChoose(name as TileName)}
      className="grid grid-cols-2 gap-3 md:grid-cols-12 md:gap-4"
    >
      {TILE_NAMES.map((name, index) => {
        const { label, measure, colour, better } = TILES[name];
        const { value, brief, text } = measure.figure;
        const large = index < MONEY_TILES;
        return (
          <RadioGroup.Item
            key={name}
            value={name}
            className={cn(
              "flex min-w-0 flex-col rounded-lg border bg-surface px-4 py-3 text-left shadow-control transition-colors hover:border-edge data-[state=checked]:border-accent data-[state=checked]:ring-3 data-[state=checked]:ring-accent/12 max-md:first:col-span-2",
              large ? "md:col-span-4" : "md:col-span-3",
            )}
          >
            <span className="flex h-5 items-center justify-between gap-2">
              <span className="truncate font-medium text-muted">{label}</span>{" "}
              {overview && (
                <Trend now={value(overview.totals)} before={value(overview.previous)} better={better} />
              )}
            </span>{" "}
            <span className="flex items-end gap-4 max-xl:flex-col max-xl:items-stretch max-xl:gap-2">
              <span className="min-w-0 xl:min-w-1/2">
                <span
                  title={overview && text(overview.totals)}
                  className={cn(
                    "block h-8 truncate text-xl leading-8 font-semibold tracking-tight tabular-nums",
                    large && "md:text-2xl md:leading-8",
                  )}
                >
                  {overview ? brief(overview.totals) : <Skeleton className="h-5" />}
                </span>{" "}
                <span className="block h-4 truncate text-xs text-faint tabular-nums">
                  {overview && `${brief(overview.previous)} before`}
                </span>
              </span>
              <span className="h-8 min-w-0 xl:mb-1 xl:flex-1">
                {points && <Sparkline values={points.map(value)} colour={colour} />}
              </span>
            </span>
          </RadioGroup.Item>
        );
      })}
    </RadioGroup.Root>
  );
}
