import { AsyncLocalStorage } from "node:async_hooks";

/** For what Next still does once it has answered. */
const LINGER_MS = 250;

/**
 * While any AsyncLocalStorage is on, Node 20 and 22 track every promise of the process, at a cost to every
 * call. Next and React turn theirs on at the first request and never off, and give no way to reach them.
 * So this notes each one that is used, and turns them off between requests. Their next use turns them on again.
 */
export function restingBetween<Args extends unknown[]>(
  handle: (...args: Args) => Promise<void>,
): (...args: Args) => Promise<void> {
  const used = new Set<AsyncLocalStorage<unknown>>();
  const storages = AsyncLocalStorage.prototype;
  storages.run = new Proxy(storages.run, {
    apply(run, storage: AsyncLocalStorage<unknown>, args): unknown {
      used.add(storage);
      return Reflect.apply(run, storage, args);
    },
  });

  let open = 0;
  const resting = setTimeout(() => {
    if (open > 0) return;
    for (const storage of used) storage.disable();
    used.clear();
  }, LINGER_MS).unref();
  return (...args) => {
    open++;
    return handle(...args).finally(() => {
      open--;
      resting.refresh();
    });
  };
}
