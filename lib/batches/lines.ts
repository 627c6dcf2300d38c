import { sealBytes, unsealBytes } from "@/lib/stores/encryption";

/** Lines are read and held a page at a time. */
export const PAGE_LINES = 200;
export const PAGE_BYTES = 512 * 1024;

// A line's three texts are sealed to their place, so that none opens in another batch or line.

/** "customId" is JSON text. */
type Field = "customId" | "request" | "result";

interface LinePlace {
  batchId: string;
  number: number;
}

const contextOf = ({ batchId, number }: LinePlace, field: Field): string => `${batchId}/${number}/${field}`;

export function sealLine(place: LinePlace, field: Field, bytes: Uint8Array): Buffer {
  return sealBytes("batches", contextOf(place, field), bytes);
}

export function openLine(place: LinePlace, field: Field, sealed: Uint8Array): Buffer {
  return unsealBytes("batches", contextOf(place, field), sealed);
}
