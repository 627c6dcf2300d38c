import { readCoverage, readFindings } from "@/lib/booking/books/books";
import { breakSeals, proveAll } from "@/lib/booking/books/prove";
import { PART_KINDS } from "@/lib/contracts/books";
import { settings } from "@/lib/core/settings";
import { besideInstallation } from "./beside";

export function checkAllBooks({ reseal }: { reseal?: boolean }): Promise<void> {
  return besideInstallation(async () => {
    const withRedis = Boolean(settings().REDIS_URL);
    if (reseal) await breakSeals();
    await proveAll(PART_KINDS.filter((kind) => withRedis || kind !== "redis"));
    const rows = new Map(
      (await readCoverage()).map(({ kind, rows }) => [kind, rows.toLocaleString("en-US")]),
    );
    const findings = await readFindings();
    console.log(
      `Checked ${rows.get("calls")} calls, their rollups and ${rows.get("ledger")} entries${withRedis ? ", and Redis" : ", but not Redis, which is not running"}.`,
    );
    console.log(
      findings.length > 0 ? findings.map(({ problem }) => problem).join("\n") : "The books are ok.",
    );
    if (findings.length > 0) process.exitCode = 1;
  });
}
