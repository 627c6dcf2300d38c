import { expect, test } from "vitest";
import { bytesOf, MOST_READS_WAITING, piecesInTurn, readInTurn, READS_AT_ONCE } from "./turns";

test("one tenant's reads run a few at a time, wait in a bounded line, and hold up nobody else", async () => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  let begun = 0;
  const reads = Array.from({ length: READS_AT_ONCE + MOST_READS_WAITING }, () =>
    readInTurn("busy", () => (begun++, gate)),
  );
  await expect(readInTurn("busy", async () => 1)).rejects.toMatchObject({ code: "too_many_attempts" });
  expect(await readInTurn("quiet", async () => 1)).toBe(1);
  expect(begun).toBe(READS_AT_ONCE);
  open();
  await Promise.all(reads);
  expect(await readInTurn("busy", async () => begun)).toBe(reads.length);
});

test("neither failed reads nor downloads that are not being read keep a turn", async () => {
  async function* pieces() {
    yield* ["a", "b"];
  }
  for (let count = 0; count <= READS_AT_ONCE; count++) {
    await expect(readInTurn("slow", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
    expect(await piecesInTurn("slow", pieces()).next()).toMatchObject({ value: "a" });
  }
});

test("a file that is made from memory lets other work run between its pieces", async () => {
  const order = [];
  async function* pieces() {
    yield* ["first", "second"];
  }
  setImmediate(() => order.push("other"));
  for await (const piece of bytesOf(pieces())) order.push(String(piece));
  expect(order).toEqual(["first", "other", "second"]);
});
