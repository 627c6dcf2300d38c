/** Next runs this before its first request. Under `next start`, nothing else of ours comes earlier. */
export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    (await import("@/lib/runtime/heap")).keepCallsYoung();
    const { hasDataKey } = await import("@/lib/stores/encryption");
    if (!hasDataKey()) await (await import("@/lib/stores/data-key")).openDataKey();
  }
}
