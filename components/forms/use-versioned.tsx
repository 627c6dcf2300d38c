import { type ReactNode, useState } from "react";
import { hasCode } from "@/components/data/api";
import { BULK_LIMIT_LABELS, capitalise, formatSetting } from "@/components/format/words";
import { Notice } from "@/components/ui/notice";
import { isSluiceError } from "@/lib/core/errors";
import { LIMIT_LABELS, LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { isSame } from "./values";

const LABELS = {
  name: "name",
  plan: "plan",
  suspended: "suspended",
  ...LIMIT_LABELS,
  maxWaitMs: "longest wait in ms",
  markupPercent: "markup in percent",
  weight: "weight",
  observe: "observe only",
  vendors: "vendors",
  regions: "regions",
  models: "models",
  allowHostedTools: "hosted tools",
  allowOwnKeys: "own keys",
  ownKeyFeePercent: "fee on own keys in percent",
  cacheHitPercent: "rate for cache hits in percent",
  ownKeyFallback: "fallback from own keys",
  onClientLeave: "when a client leaves",
};

/** Lets a form take in a newer row without losing what is typed. */
export const KEEP_TYPED = { keepDirtyValues: true, keepErrors: true };

interface Versioned {
  version: number;
  limits: Limits;
  bulkLimits: Limits;
}

function differences(before: Versioned, after: Versioned): string[] {
  const valueOf = (row: Versioned, field: string): unknown =>
    Reflect.get(LIMIT_NAMES.some((name) => name === field) ? row.limits : row, field);
  const change = (label: string, from: unknown, to: unknown): string[] =>
    isSame(from, to) ? [] : [`${capitalise(label)}: ${formatSetting(from)} → ${formatSetting(to)}`];
  return [
    ...Object.entries(LABELS).flatMap(([field, label]) =>
      change(label, valueOf(before, field), valueOf(after, field)),
    ),
    ...LIMIT_NAMES.flatMap((name) =>
      change(BULK_LIMIT_LABELS[name], before.bulkLimits[name], after.bulkLimits[name]),
    ),
  ];
}

interface VersionGuard<Row> {
  /** The row that the form's edits are made to. */
  base: Row;
  startFrom: (row: Row) => void;
  /** Saves with If-Match. On a conflict it rejects, and moves `base` to what the other person saved. */
  guard: <T>(save: (headers: { "if-match": string }) => Promise<T>) => Promise<T>;
  /** What the other person changed. */
  notice: ReactNode;
}

/** Keeps an editor of a plan or a tenant from overwriting a change that it has not shown. */
export function useVersioned<Row extends Versioned | undefined>(
  opened: Row,
  read: () => Promise<NonNullable<Row>>,
): VersionGuard<Row> {
  const [{ base, theirs }, setState] = useState({ base: opened, theirs: [] as string[] });
  async function guard<T>(save: (headers: { "if-match": string }) => Promise<T>): Promise<T> {
    try {
      return await save({ "if-match": `"${base!.version}"` });
    } catch (error) {
      if (!hasCode(error, "conflict") || !isSluiceError(error) || error.field !== "if-match") throw error;
      const latest = await read();
      setState({ base: latest, theirs: differences(base!, latest) });
      throw new Error(
        "Nothing was saved. Your edits are kept: save again to put them on top of the newer version.",
      );
    }
  }
  const notice = theirs.length > 0 && (
    <Notice tone="warn">
      <p className="font-medium">Changed while you were editing</p>
      <ul>
        {theirs.map((change) => (
          <li key={change}>{change}</li>
        ))}
      </ul>
    </Notice>
  );
  return { base, startFrom: (row) => setState({ base: row, theirs: [] }), guard, notice };
}
