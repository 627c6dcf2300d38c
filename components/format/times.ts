const DAY = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

function formatter(options: Intl.DateTimeFormatOptions): (time: string) => string {
  const format = new Intl.DateTimeFormat("en-US", options);
  return (time) => format.format(new Date(time));
}

// In the browser's time zone, unless named otherwise.
export const formatDay = formatter(DAY);
export const formatDate = formatter({ ...DAY, year: "numeric" });
export const formatSecond = formatter({ ...DAY, ...CLOCK, second: "2-digit" });
export const formatZonedMinute = formatter({ ...DAY, ...CLOCK, timeZoneName: "short" });
export const formatDatedMinute = formatter({ ...DAY, year: "numeric", ...CLOCK });
export const formatUtcDate = formatter({ ...DAY, year: "numeric", timeZone: "UTC" });

export function formatPeriod({ from, to }: { from: string; to: string }): string {
  return `${formatDatedMinute(from)} to ${formatDatedMinute(to)}`;
}
