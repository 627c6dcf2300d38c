import { box, COLOURS, dashes, short, text, type Chart } from "../svg";
import { quietCalls, tokensOf } from "./figures";
import { END_MS, FLOOD_FROM_MS, MEASURED_FROM_MS } from "./traffic";
import type { Trial } from "./trial";

const BIN_MS = 2500;
const TICK_MS = 20_000;
const MARGIN = 44;
const PLOT_WIDTH = 408;
const PANEL_WIDTH = MARGIN + PLOT_WIDTH + 18;
const HEIGHT = 424;
const CALLS_PLOT = { top: 100, height: 140 };
const SHARE_PLOT = { top: 292, height: 100 };

interface Series {
  label: string;
  colour: string;
  /** One for each bin. */
  values: number[];
}

interface Plot {
  top: number;
  height: number;
  title: string;
  most: number;
  unit: string;
  series: Series[];
}

const xOf = (ms: number): number => (PLOT_WIDTH * ms) / END_MS;

function binned<Item extends { atMs: number }>(items: Item[]): Item[][] {
  return Array.from({ length: END_MS / BIN_MS }, (_, bin) =>
    items.filter(({ atMs }) => Math.floor(atMs / BIN_MS) === bin),
  );
}

function callSeries({ calls }: Trial): Series[] {
  const bins = binned(calls.filter(({ crowd }) => !crowd.floods));
  const count = (failed: boolean): number[] =>
    bins.map((bin) => (bin.filter(({ error }) => Boolean(error) === failed).length * 1000) / BIN_MS);
  return [
    { label: "answered", colour: COLOURS.blue, values: count(false) },
    { label: "failed", colour: COLOURS.red, values: count(true) },
  ];
}

function shareSeries({ attempts }: Trial): Series[] {
  const bins = binned(attempts.filter(({ refused }) => !refused));
  const share = (floods: boolean): number[] =>
    bins.map(
      (bin) =>
        (100 * tokensOf(bin.filter(({ call }) => Boolean(call.crowd.floods) === floods))) /
        (tokensOf(bin) || 1),
    );
  return [
    { label: "quiet", colour: COLOURS.blue, values: share(false) },
    { label: "flood", colour: COLOURS.amber, values: share(true) },
  ];
}

function drawPlot({ top, height, title, most, unit, series }: Plot): string[] {
  const yOf = (value: number): number => top + height * (1 - value / most);
  const grid = [0, most / 2, most].flatMap((value) => [
    `<path d="M0 ${short(yOf(value))}H${PLOT_WIDTH}" stroke="${COLOURS.ink}" opacity="0.3"/>`,
    text(-8, yOf(value) + 4, `${value}${unit}`, 'text-anchor="end"'),
  ]);
  const marks = series.flatMap(({ label, colour, values }, layer) => {
    const legendX = PLOT_WIDTH - 132 + layer * 84;
    const bars = values.flatMap((value, bin) => {
      const below = series.slice(0, layer).reduce((sum, lower) => sum + lower.values[bin]!, 0);
      return value > 0
        ? box(xOf(bin * BIN_MS) + 1, yOf(below + value), xOf(BIN_MS) - 2, (height * value) / most, colour)
        : [];
    });
    return [box(legendX, top - 23, 10, 10, colour), text(legendX + 15, top - 14, label), ...bars];
  });
  return [text(0, top - 14, title, 'font-weight="600"'), ...grid, ...marks];
}

function drawPanel(trial: Trial, place: number, mostCalls: number): string[] {
  const calls = quietCalls(trial);
  const failed = calls.filter(({ error }) => error).length;
  const summary = `${failed} of quiet tenants' ${calls.length} calls failed from ${MEASURED_FROM_MS / 1000} s on`;
  const ticks = Array.from({ length: Math.ceil(END_MS / TICK_MS) }, (_, tick) => tick * TICK_MS);
  const floodX = xOf(FLOOD_FROM_MS);
  return [
    `<g transform="translate(${MARGIN + place * PANEL_WIDTH})">`,
    text(0, 26, trial.setting.relayed ? "Plain relay" : "Sluice", 'font-size="19" font-weight="700"'),
    text(0, 48, summary, 'font-size="14"'),
    ...drawPlot({
      ...CALLS_PLOT,
      title: "Quiet tenants' calls a second",
      most: mostCalls,
      unit: "",
      series: callSeries(trial),
    }),
    ...drawPlot({
      ...SHARE_PLOT,
      title: "Share of the tokens served",
      most: 100,
      unit: "%",
      series: shareSeries(trial),
    }),
    dashes(floodX, CALLS_PLOT.top, CALLS_PLOT.height),
    text(floodX + 6, CALLS_PLOT.top + 15, "the flood begins"),
    ...ticks.map((ms) => text(xOf(ms), HEIGHT - 14, `${ms / 1000} s`, 'text-anchor="middle"')),
    "</g>",
  ];
}

/** One panel for each trial, on the same scales. */
export function drawChart(trials: Trial[]): Chart {
  const totals = trials
    .map(callSeries)
    .flatMap(([answered, failed]) => answered!.values.map((value, bin) => value + failed!.values[bin]!));
  // An even number, with room above the bars for a label.
  const mostCalls = 2 * Math.ceil(Math.max(...totals) * 0.55);
  return {
    title: "Quiet tenants beside a flood, through a plain relay and through Sluice",
    width: PANEL_WIDTH * trials.length,
    height: HEIGHT,
    marks: trials.flatMap((trial, place) => drawPanel(trial, place, mostCalls)),
  };
}
