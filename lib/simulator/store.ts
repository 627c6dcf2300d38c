import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Failure } from "./failure";

const MAX_OBJECTS = 10_000;
const MAX_BYTES = 64 * 2 ** 20;
const LEAST_BYTES = 1024;

export function newId(prefix: string): string {
  return prefix + randomUUID().replaceAll("-", "");
}

/** The stored objects of one kind. Tenants can fill it, so the least recently used give way. */
export class Store<T extends object> {
  private readonly objects = new LRUCache<string, T>({ max: MAX_OBJECTS, maxSize: MAX_BYTES });

  constructor(private readonly kind: string) {}

  /** `bytes` is roughly how much memory it keeps. */
  put(id: string, object: T, bytes = 0): T {
    this.objects.set(id, object, { size: LEAST_BYTES + bytes });
    return object;
  }

  /** Fails with a 404. */
  get(id: string): T {
    const object = this.objects.get(id);
    if (!object) throw new Failure(404, "not_found", `No ${this.kind} found with id '${id.slice(0, 100)}'.`);
    return object;
  }

  has(id: string): boolean {
    return this.objects.has(id);
  }

  delete(id: string): void {
    this.get(id);
    this.objects.delete(id);
  }

  all(): T[] {
    return [...this.objects.values()];
  }
}
