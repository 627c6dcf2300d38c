import { setFlagsFromString } from "node:v8";

/** Calls in flight survive a collection or two, from which V8 would conclude that all calls are long-lived. */
export function keepCallsYoung(): void {
  setFlagsFromString("--no-allocation-site-pretenuring");
}

/** Fits the garbage collector to a server whose objects nearly all die with their call. */
export function tuneHeap(): void {
  keepCallsYoung();
  // On a machine with much memory, V8 lets the heap grow to four times what is in use.
  setFlagsFromString("--heap-growing-percent=60");
}

/** Not for a gateway, where a full collection every few seconds would delay one call in a hundred. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
