import { DOLLARS, type CreditUnit } from "./amounts";
import { formatMomentIn, formatMonth } from "./months";

// The words that a statement's page and its PDF share.

export function periodText(month: { startsAt: string; endsAt: string; timeZone: string }): string {
  const { startsAt, endsAt, timeZone } = month;
  return `${formatMomentIn(startsAt, timeZone)} to ${formatMomentIn(endsAt, timeZone)} (${timeZone})`;
}

export function lateText(period: string, month: string): string | null {
  return period === month ? null : `Late, from ${formatMonth(period)}`;
}

export function roundingText(unit: CreditUnit | null): string {
  const worth = unit ? `1 ${unit.name} is ${DOLLARS.exact(unit.value)}. ` : "";
  return `${worth}Amounts are rounded to whole US cents so that they add up, each by less than a cent. The CSV has the exact amounts.`;
}

/** Runs of lines with one heading. A line that only repeats its heading stands without one. */
export function sectionsOf<Line extends { section: string; label: string }>(
  lines: Line[],
): { name: string; headed: boolean; lines: Line[] }[] {
  return [...new Set(lines.map(({ section }) => section))].map((name) => {
    const own = lines.filter(({ section }) => section === name);
    return { name, headed: own.some(({ label }) => label !== name), lines: own };
  });
}
