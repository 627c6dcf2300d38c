import { box, COLOURS, dashes, text, type Chart } from "./svg";
import { rounded, type Verdict } from "./targets";

const LABELS_WIDTH = 400;
const TARGET_WIDTH = 220;
const MOST_REACHED = 1.6;
const FIGURES_WIDTH = 150;
const ROW = 26;
const TOP = 30;

/** A bar for each target, as long as the share of it that is reached. */
export function drawTargets(verdicts: Verdict[]): Chart {
  const figuresX = LABELS_WIDTH + MOST_REACHED * TARGET_WIDTH + 12;
  const rows = verdicts.flatMap(({ what, figure, target, met, reached }, place) => {
    const y = TOP + place * ROW;
    const length = Math.min(MOST_REACHED, reached) * TARGET_WIDTH;
    return [
      text(LABELS_WIDTH - 10, y + 13, what, 'text-anchor="end"'),
      box(LABELS_WIDTH, y, length, 18, met ? COLOURS.green : COLOURS.amber),
      text(figuresX, y + 13, `${rounded(figure, 2)} (${target})`),
    ];
  });
  const height = TOP + verdicts.length * ROW;
  const targetX = LABELS_WIDTH + TARGET_WIDTH;
  return {
    title: "How much of each target is reached",
    width: figuresX + FIGURES_WIDTH,
    height,
    marks: [...rows, text(targetX, 14, "target", 'text-anchor="middle"'), dashes(targetX, 20, height - 20)],
  };
}
