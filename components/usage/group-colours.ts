import { useState } from "react";
import type { Colour } from "@/components/charts/series";
import type { UsageGroup } from "@/lib/contracts/usage";

export const GROUP_COLOURS: Colour[] = ["blue", "teal", "violet", "amber", "sky", "pink", "green"];

export type ColouredGroup = UsageGroup & { colour: Colour };

/** A value keeps the colour that it had, so a live chart does not repaint when two change rank. */
export function assignColours(values: string[], before: Map<string, Colour>): Map<string, Colour> {
  const taken = values.map((value) => before.get(value));
  const free = GROUP_COLOURS.filter((colour) => !taken.includes(colour));
  return new Map(values.map((value, index) => [value, taken[index] ?? free.shift() ?? "grey"]));
}

/** The rest is grey. */
export function useColouredGroups(groups: UsageGroup[] = []): ColouredGroup[] {
  const [colours, setColours] = useState(new Map<string, Colour>());
  const values = groups.flatMap(({ value }) => value ?? []);
  if (values.some((value) => !colours.has(value))) setColours(assignColours(values, colours));
  return groups.map((group) => ({
    ...group,
    colour: (group.value !== null && colours.get(group.value)) || "grey",
  }));
}
