import { singleton } from "./singleton";
import { SECOND_MS } from "./time";

export interface Sample {
  /** Where it is not its family's, as in a histogram. */
  metricName?: string;
  labels: Record<string, string | number>;
  value: number;
}

export interface Family {
  name: string;
  help: string;
  type: "counter" | "gauge" | "histogram";
  values: Sample[];
}

interface Metric {
  read(): Family;
}

const registered = singleton("metrics", () => new Map<string, Metric>());

/** The first of a name stands, so that Next's copy of a module counts into the same numbers. */
function register<Kind extends Metric>(name: string, metric: Kind): Kind {
  if (!registered().has(name)) registered().set(name, metric);
  return registered().get(name) as Kind;
}

export function readMetrics(): Family[] {
  return [...registered().values()].map((metric) => metric.read());
}

interface Counter extends Metric {
  add(amount: number, first: string, second?: string): void;
}

/**
 * Counts in plain numbers, since prom-client hashes the labels at each use, which a call has no time for.
 * A label's value must never be a client's to choose. Sums are read out divided by `divisor`.
 */
export function counter(name: string, help: string, labels: [string, string?], divisor = 1): Counter {
  const rows = new Map<string, Map<string, { sum: number }>>();
  const [firstLabel, secondLabel] = labels;
  return register<Counter>(name, {
    add(amount, first, second = ""): void {
      let row = rows.get(first);
      if (!row) rows.set(first, (row = new Map()));
      const cell = row.get(second);
      if (cell) cell.sum += amount;
      else row.set(second, { sum: amount });
    },
    read: () => ({
      name,
      help,
      type: "counter",
      values: [...rows].flatMap(([first, row]) =>
        [...row].map(([second, { sum }]) => ({
          labels: { [firstLabel]: first, ...(secondLabel && { [secondLabel]: second }) },
          value: sum / divisor,
        })),
      ),
    }),
  });
}

const BOUNDS_MS = [10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 180_000, Infinity];

interface Durations extends Metric {
  observe(ms: number, labelValue: string): void;
}

/** A histogram that takes milliseconds and is read out in seconds. */
export function durations(name: string, help: string, label: string): Durations {
  const rows = new Map<string, { counts: number[]; sumMs: number }>();
  const samples = (): Sample[] =>
    [...rows].flatMap(([labelValue, { counts, sumMs }]) => {
      const labels = { [label]: labelValue };
      let total = 0;
      const buckets = BOUNDS_MS.map((boundMs, index) => ({
        metricName: `${name}_bucket`,
        labels: { ...labels, le: boundMs === Infinity ? "+Inf" : boundMs / SECOND_MS },
        value: (total += counts[index]!),
      }));
      return [
        ...buckets,
        { metricName: `${name}_sum`, labels, value: sumMs / SECOND_MS },
        { metricName: `${name}_count`, labels, value: total },
      ];
    });
  return register<Durations>(name, {
    observe(ms, labelValue): void {
      let row = rows.get(labelValue);
      if (!row) rows.set(labelValue, (row = { counts: BOUNDS_MS.map(() => 0), sumMs: 0 }));
      let index = 0;
      while (ms > BOUNDS_MS[index]!) index++;
      row.counts[index]!++;
      row.sumMs += ms;
    },
    read: () => ({ name, help, type: "histogram", values: samples() }),
  });
}

export function gauge(name: string, help: string, value: number | Sample[]): Family {
  return { name, help, type: "gauge", values: typeof value === "number" ? [{ labels: {}, value }] : value };
}

/** Makes `read` a gauge of this process, in place of any earlier one of that name. */
export function watchGauge(name: string, help: string, read: () => number | Sample[]): void {
  registered().set(name, { read: () => gauge(name, help, read()) });
}
