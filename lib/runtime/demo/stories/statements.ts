import { closeMonths } from "@/lib/billing/statements/close";
import { accounting } from "@/lib/contracts/accounting";
import { addMonths, monthAt, monthIn } from "@/lib/core/months";
import { DAY_MS, MINUTE_MS } from "@/lib/core/time";
import { HISTORY_DAYS } from "../stage";
import type { Story, StoryEvent } from "../story";

/** Each past month closes when a worker would have closed it. */
export const statements: Story = {
  events(stage) {
    const { timeZone, graceDays } = accounting.parse({});
    const events: StoryEvent[] = [];
    for (let month = monthAt(stage.timeOf(HISTORY_DAYS), timeZone); ; month = addMonths(month, 1)) {
      const closingMs = monthIn(month, timeZone).endMs + graceDays * DAY_MS + MINUTE_MS;
      const daysAgo = stage.daysAgo(closingMs);
      if (daysAgo <= 0) return events;
      events.push({ daysAgo, happen: () => closeMonths(closingMs) });
    }
  },
};
