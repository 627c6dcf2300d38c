import type { RefusalCode } from "@/lib/core/refusals";
import type { Dice } from "./dice";
import type { Stage } from "./stage";
import type { PlannedCall } from "./traffic";

export interface StoryEvent {
  /** From HISTORY_DAYS down to just above 0. */
  daysAgo: number;
  happen(): Promise<unknown>;
}

export interface Hour {
  stage: Stage;
  startMs: number;
  dice: Dice;
}

export interface Refusals {
  tenant: string;
  timeMs: number;
  code: RefusalCode;
  count: number;
}

export interface Live {
  stage: Stage;
  /** Through the gateway. It resolves when the answer has ended, however it ends. */
  send(call: PlannedCall): Promise<void>;
  /** Rejects when the demo stops, which ends the story. */
  pause(ms: number): Promise<void>;
}

/** One strand of the demo. Each part is optional. */
export interface Story {
  /** Changes that somebody made in the past. The rows that they write are dated then. */
  events?(stage: Stage): StoryEvent[];
  /** Calls of a past hour, beyond the tenants' usual ones. */
  calls?(hour: Hour): PlannedCall[];
  refusals?(hour: Hour): Refusals[];
  /** Alters a call, past or live, before it is made. False drops it. */
  reshape?(call: PlannedCall, daysAgo: number, dice: Dice, stage: Stage): false | void;
  live?(live: Live): Promise<void>;
}
