/** Runs the work that has one name in the order in which it comes. A failure does not stop what follows. */
export class OneAtATime {
  private readonly lasts = new Map<string, Promise<unknown>>();

  run<T>(name: string, work: () => T | Promise<T>): Promise<T> {
    const result = Promise.resolve(this.lasts.get(name)).then(work);
    const last = result.catch(() => {});
    this.lasts.set(name, last);
    return result.finally(() => this.lasts.get(name) === last && this.lasts.delete(name));
  }
}
