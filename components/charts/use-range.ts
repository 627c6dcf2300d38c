import { IANAZone } from "luxon";
import { createParser, parseAsIsoDateTime, parseAsStringLiteral, useQueryStates } from "nuqs";
import { useSyncExternalStore } from "react";
import { formatSpan, liveEnd, type Preset, PRESETS, presetSpan, type Span } from "./spans";

const PARAMETERS = {
  range: parseAsStringLiteral(Object.keys(PRESETS) as Preset[]),
  from: parseAsIsoDateTime,
  to: parseAsIsoDateTime,
  tz: createParser({ parse: (zone) => (IANAZone.isValidZone(zone) ? zone : null), serialize: String }),
};

export interface Range {
  /** Undefined for a custom range. */
  preset?: Preset;
  /** What the page shows when the address names no range. */
  fallback: Preset;
  label: string;
  tz: string;
  /** The range ends now, so its view should refresh. */
  live: boolean;
  /** Changes only when the person chooses, so it suits a query's key. */
  key: string;
  /** The range as the address has it, for links that carry it to another page. */
  search: Partial<Record<"range" | "from" | "to" | "tz", string>>;
  /** The times as of this moment. Call it for each request. */
  span: () => Span;
  /** A custom range without `to` is live. */
  choose: (choice: Preset | { from: string; to?: string }) => void;
  setZone: (tz: string) => void;
}

/** The server cannot know it, so its HTML is written for UTC. */
export function useBrowserZone(): string {
  return useSyncExternalStore(
    () => () => {},
    () => BROWSER_ZONE,
    () => "UTC",
  );
}
const BROWSER_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The range of time in the address: a preset in `range`, or `from` and `to`, and the zone in `tz`. */
export function useRange(fallback: Preset = "24h"): Range {
  const [address, set] = useQueryStates(PARAMETERS, { history: "push" });
  const browserZone = useBrowserZone();
  const tz = address.tz ?? browserZone;
  const custom = address.from && { from: address.from.toISOString(), to: address.to?.toISOString() };
  // Only a page that starts at "all" offers it.
  const preset = address.range && address.range !== "all" ? address.range : fallback;
  const search = { ...(custom ?? { range: preset }), ...(address.tz && { tz }) };
  return {
    preset: custom ? undefined : preset,
    fallback,
    label: custom ? formatSpan(custom, tz) : PRESETS[preset].label,
    tz,
    live: !(custom ?? PRESETS[preset]).to,
    key: JSON.stringify({ ...search, tz }),
    search,
    span: () =>
      custom
        ? { from: custom.from, to: custom.to ?? liveEnd(Date.now()) }
        : presetSpan(preset, tz, Date.now()),
    choose: (choice) =>
      void set(
        typeof choice === "string"
          ? { range: choice, from: null, to: null }
          : { range: null, from: new Date(choice.from), to: choice.to ? new Date(choice.to) : null },
      ),
    setZone: (zone) => void set({ tz: zone === browserZone ? null : zone }),
  };
}
