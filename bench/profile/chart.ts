import { box, COLOURS, text, type Chart } from "../svg";
import { AREA_NAMES } from "./areas";

const LABELS_WIDTH = 230;
const BAR_WIDTH = 660;
const LEGEND_COLUMNS = 4;
const LEGEND_WIDTH = 220;
const TOP = 56;
const ROW = 34;
/** A narrower part has no room for its figure. */
const LABELLED_SHARE = 0.04;
const { blue, violet, red, green, amber, pink, ink } = COLOURS;
const AREA_COLOURS = [blue, violet, red, green, amber, pink, ink];

export interface Breakdown {
  work: string;
  cpuUs: number;
  /** In the order of AREA_NAMES. */
  shares: number[];
}

function drawRow({ work, cpuUs, shares }: Breakdown, place: number): string[] {
  const y = TOP + place * ROW;
  let x = LABELS_WIDTH;
  const parts = shares.flatMap((share, area) => {
    const [from, width] = [x, share * BAR_WIDTH];
    x += width;
    const figure = String(Math.round(share * cpuUs));
    return [
      box(from, y, Math.max(0, width - 1), 24, AREA_COLOURS[area]!),
      ...(share < LABELLED_SHARE
        ? []
        : [text(x - width / 2, y + 16, figure, 'text-anchor="middle" fill="#fff"')]),
    ];
  });
  return [text(LABELS_WIDTH - 10, y + 16, `${work}, ${Math.round(cpuUs)} µs`, 'text-anchor="end"'), ...parts];
}

/** A bar for each kind of work, divided by where its CPU goes. */
export function drawProfile(breakdowns: Breakdown[]): Chart {
  const legend = AREA_NAMES.flatMap((name, area) => {
    const [x, y] = [10 + (area % LEGEND_COLUMNS) * LEGEND_WIDTH, 6 + Math.floor(area / LEGEND_COLUMNS) * 20];
    return [box(x, y, 10, 10, AREA_COLOURS[area]!), text(x + 15, y + 9, name)];
  });
  return {
    title: "Where Sluice's CPU goes, in microseconds a call",
    width: LABELS_WIDTH + BAR_WIDTH + 10,
    height: TOP + breakdowns.length * ROW,
    marks: [...legend, ...breakdowns.flatMap(drawRow)],
  };
}
