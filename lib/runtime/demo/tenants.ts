import type { PLANS, WorkloadName } from "./catalog";

export interface DemoTenant {
  id: string;
  name: string;
  plan: keyof typeof PLANS;
  /** On a weekday at the end of the history. */
  callsPerDay: number;
  joinedDaysAgo: number;
  /** The factor by which its traffic changes in a month. */
  growth: number;
  /** Of its offices, in hours from UTC. */
  zone: number;
  workloads: WorkloadName[];
}

export const FLAGSHIP = "acme-anvils";
export const NOISY = "kraken-imports";

type Row = [
  name: string,
  plan: DemoTenant["plan"],
  callsPerDay: number,
  joinedDaysAgo: number,
  growth: number,
  zone: number,
  workloads: WorkloadName[],
];

/** A small demo has the first eight. */
const ROWS: Row[] = [
  ["Acme Anvils", "enterprise", 330, 90, 1.35, -5, ["chat", "agent", "summary", "search", "evals"]],
  ["Kraken Imports", "business", 60, 90, 1.2, 1, ["extract", "summary", "search"]],
  ["Moonbase Catering", "enterprise", 170, 90, 1.3, 0, ["agent", "chat", "evals"]],
  ["Atlantis Ferries", "business", 110, 90, 1.15, 2, ["chat", "summary", "search"]],
  ["Dragon Daycare", "team", 95, 64, 2.2, -8, ["chat", "agent"]],
  ["Snake Oil Wholesale", "team", 35, 81, 1.4, -6, ["summary", "chat"]],
  ["Time Machine Repair", "business", 75, 12, 1.2, 9, ["agent", "summary"]],
  ["Dodo Airlines", "business", 25, 90, 0.7, 4, ["chat", "extract"]],
  ["Yeti Cold Storage", "enterprise", 120, 90, 1.1, 6, ["summary", "extract", "agent"]],
  ["Perpetual Motion Works", "business", 85, 73, 1.7, 1, ["agent", "evals"]],
  ["Mermaid Swim School", "team", 40, 90, 1.2, 10, ["chat"]],
  ["Gnome Garden Supply", "team", 32, 90, 1.05, 1, ["chat", "search"]],
  ["Cloud Castle Realty", "business", 58, 86, 1.3, -5, ["summary", "chat"]],
  ["Martian Weather Desk", "business", 52, 55, 1.5, -7, ["extract", "agent"]],
  ["Sphinx Helpdesk", "business", 66, 47, 1.6, 2, ["chat", "search", "evals"]],
  ["Invisible Ink Press", "team", 24, 90, 0.9, 0, ["summary"]],
  ["Flying Carpet Cleaners", "team", 20, 77, 1.1, 3, ["chat", "extract"]],
  ["Bottomless Pit Storage", "team", 27, 68, 1.3, -6, ["search", "summary"]],
  ["Troll Bridge Tolls", "team", 16, 90, 0.8, 1, ["extract"]],
  ["Wishing Well Loans", "business", 44, 38, 1.6, -5, ["agent", "summary"]],
  ["Centaur Shoe Shop", "team", 15, 59, 1.2, 2, ["chat"]],
  ["Beanstalk Elevators", "team", 36, 29, 2.5, 0, ["agent", "chat"]],
  ["Haunted House Movers", "team", 9, 90, 0.75, -5, ["chat", "summary"]],
  ["Square Wheel Cycles", "trial", 5, 71, 0.8, 1, ["chat"]],
  ["Rainbow's End Mining", "team", 18, 42, 1.3, 8, ["extract", "search"]],
  ["Cyclops Opticians", "team", 13, 34, 1.2, 2, ["chat", "evals"]],
  ["Chocolate Teapots", "trial", 6, 51, 0.9, 0, ["chat"]],
  ["Werewolf Night Shift", "team", 22, 24, 1.4, -11, ["agent"]],
  ["Tooth Fairy Payments", "business", 48, 9, 1.3, -8, ["chat", "extract"]],
  ["Lost Sock Registry", "trial", 7, 19, 1.5, 1, ["search", "chat"]],
  ["Minotaur Maps", "team", 26, 6, 1.2, 2, ["summary", "chat"]],
  ["Pigs Might Fly Freight", "trial", 8, 15, 1.6, -3, ["extract"]],
  ["Leprechaun Ledgers", "trial", 6, 4, 1.5, 0, ["chat"]],
  ["Goblin Locksmiths", "trial", 9, 2, 1.5, 5, ["agent"]],
];

export const TENANTS: DemoTenant[] = ROWS.map(
  ([name, plan, callsPerDay, joinedDaysAgo, growth, zone, workloads]) => {
    const id = name.toLowerCase().replace("'", "").replaceAll(" ", "-");
    return { id, name, plan, callsPerDay, joinedDaysAgo, growth, zone, workloads };
  },
);
