import { Installation } from "../installation";
import { stop } from "../processes";
import { saveChart } from "../svg";
import { drawChart } from "./chart";
import { printFigures } from "./figures";
import { SCENARIOS, THROUGH_RELAY, THROUGH_SLUICE, type Scenario } from "./scenarios";
import { END_MS, FLOOD_FROM_MS, MEASURED_FROM_MS } from "./traffic";
import { Trial } from "./trial";

const CHARTED = [THROUGH_RELAY, THROUGH_SLUICE];

const titleOf = ({ title }: Scenario): string => `Noisy neighbour: ${title}`;

/** Plays them side by side on two gateway processes, and returns how many calls Sluice answered. */
async function playTogether(trials: Trial[], sluice: Installation): Promise<number> {
  const second = await sluice.addProcess("gateway");
  try {
    await Promise.all(trials.map((trial) => trial.setUp(sluice)));
    const [flood, from, end] = [FLOOD_FROM_MS, MEASURED_FROM_MS, END_MS].map((ms) => ms / 1000);
    console.log(`Floods begin at ${flood} s, and are measured from ${from} s to the end at ${end} s.`);
    await Promise.all(trials.map((trial) => trial.play([sluice.first.origin, second.origin])));
    const answered = await Promise.all(trials.map((trial) => trial.readBooks(sluice)));
    return answered.reduce((sum, calls) => sum + calls, 0);
  } finally {
    await stop(second);
    await Promise.all(trials.map((trial) => trial.close()));
  }
}

/** Runs the scenarios whose titles include `only`, and those that the chart needs. */
export async function measureFairness(
  { only, chart }: { only: string; chart: boolean },
  dataFolder: string,
): Promise<void> {
  const chosen = SCENARIOS.filter((scenario) => titleOf(scenario).includes(only));
  if (chosen.length === 0) return;
  const trials = new Map(
    chosen.map((scenario, index) => [scenario, new Trial(`trial-${index}`, scenario.setting)]),
  );
  console.log("\nSetting up the noisy-neighbour scenarios on two gateway processes...");
  const sluice = await Installation.start(dataFolder);
  try {
    const answered = await playTogether([...trials.values()], sluice);
    for (const [scenario, trial] of trials) {
      console.log(`\n${titleOf(scenario)}`);
      printFigures(scenario.figures(trial));
    }
    if (!(await sluice.booksAreOk())) throw new Error("The books are not ok");
    console.log(`\nExactly the ${answered} calls that Sluice answered are charged, and the books are ok.`);
  } finally {
    await stop(sluice.first);
  }
  const charted = CHARTED.flatMap((scenario) => trials.get(scenario) ?? []);
  if (chart && charted.length === CHARTED.length) saveChart("noisy-neighbour", drawChart(charted));
}
