import { readFindings } from "@/lib/booking/books/books";
import { followFindings, type Check } from "./rule";

const PROBLEMS_NAMED = 3;

/** The worker checks the books all the time. This only reads what it has found. */
export async function checkBooks(check: Check<"books">): Promise<void> {
  const problems = (await readFindings()).slice(0, PROBLEMS_NAMED).map(({ problem }) => `${problem}.`);
  const finding = {
    key: "",
    title: "The books are out of balance",
    text: problems.join(" "),
    path: "/books",
  };
  await followFindings(check, [{ ...finding, fires: problems.length > 0, holds: false }]);
}
