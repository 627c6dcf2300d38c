import { formatCount } from "@/components/format/numbers";
import { capitalise } from "@/components/format/words";

/** A fault that is worded for the API, as it reads below its field. */
export function faultText(field: string, message: string): string {
  const bare = message.startsWith(`${field} must`)
    ? message.slice(field.length + 1).replace(/\.$/, "")
    : message;
  return capitalise(
    bare
      .replace('a decimal string such as "2.50"', "a number such as 2.50")
      .replace(/(?<=^must be .*from \d+ to )\d+/, (most) => formatCount(Number(most))),
  );
}
