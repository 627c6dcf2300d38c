import { expect, test } from "vitest";
import { csvFile } from "./csv";

async function piecesOf(pages: object[][]) {
  const pieces = [];
  for await (const piece of csvFile("file", ["n"], pages).body) pieces.push(piece);
  return pieces;
}

test("the header comes with the first rows, and alone only when there are none", async () => {
  expect(await piecesOf([[], [{ n: 1 }], [], [{ n: 2 }]])).toEqual(["\uFEFFn\n1\n", "2\n"]);
  expect(await piecesOf([[]])).toEqual(["\uFEFFn\n"]);
});
