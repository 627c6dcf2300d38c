import { Failure } from "../failure";
import { Store } from "../store";
import type { Route } from "../types";
import { pageOf, route } from "./routes";

interface Parent<Child> {
  description: { id: string };
  children: Child[];
}

/** Objects that hold others: conversations, vector stores and containers. */
export class Parents<Child extends { id: string }> {
  private readonly store: Store<Parent<Child>>;

  /** `object` is the type's name on the wire, and `path` leads to one of them. */
  constructor(
    private readonly object: string,
    private readonly path: string,
  ) {
    this.store = new Store(object);
  }

  get(id: string): Parent<Child> {
    return this.store.get(id);
  }

  /** Returns the description. */
  put(parent: Parent<Child>): object {
    return this.store.put(parent.description.id, parent, JSON.stringify(parent).length).description;
  }

  add(id: string, added: Child[]): Child[] {
    const { description, children } = this.get(id);
    this.put({ description, children: [...children, ...added] });
    return added;
  }

  child(id: string, childId: string): Child {
    const child = this.get(id).children.find((each) => each.id === childId);
    if (!child) throw new Failure(404, "not_found", `The ${this.object} holds nothing with that id.`);
    return child;
  }

  /** Reading, changing and deleting one, and the same for what it holds under `childPath`. */
  routes(childPath: string, childDeleted: (parent: object, childId: string) => object): Route[] {
    const children = `${this.path}/${childPath}`;
    return [
      route("GET", this.path, (_, id) => this.get(id).description),
      route("POST", this.path, ({ body }, id) => {
        const parent = this.get(id);
        return this.put({ ...parent, description: { ...parent.description, ...(body as object), id } });
      }),
      route("DELETE", this.path, (_, id) => {
        this.store.delete(id);
        return { id, object: `${this.object}.deleted`, deleted: true };
      }),
      route("GET", children, ({ query }, id) => pageOf(this.get(id).children, query)),
      route("GET", `${children}/*`, (_, id, childId) => this.child(id, childId)),
      route("DELETE", `${children}/*`, (_, id, childId) => {
        const [parent, child] = [this.get(id), this.child(id, childId)];
        return childDeleted(
          this.put({ ...parent, children: parent.children.filter((each) => each !== child) }),
          childId,
        );
      }),
    ];
  }
}
