import type { Redis } from "ioredis";
import { lookUpAll, type LookUp, type Sought } from "@/lib/admission/documents";
import { deferred, type Deferred } from "@/lib/core/waiting";
import { unavailable } from "./refusals";

const MOST_AT_ONCE = 500;
const MOST_WAITING = 20_000;

type Answer<Key> = LookUp<Key> | "away" | "closed";

interface Question<Key> extends Sought {
  answer: Deferred<Answer<Key>>;
}

/**
 * Asks Redis about keys, one script at a time, which carries all that was asked since the last. So a flood of
 * bad keys costs few round trips and a good one waits its turn among them. No answer is older than its question.
 */
export class LookUps<Key> {
  private readonly unsent = new Map<string, Question<Key>>();
  private waiting = 0;
  private asking = false;

  constructor(
    private readonly redis: Redis,
    private readonly catalogVersion: () => number,
  ) {}

  async find(name: string | undefined, tenantId?: string): Promise<LookUp<Key>> {
    if (this.waiting >= MOST_WAITING) throw unavailable("look_ups");
    const { answer } = this.questionOf(name, tenantId);
    if (!this.asking) void this.askAll();
    this.waiting++;
    const found = await answer.promise;
    this.waiting--;
    if (found === "away" || found === "closed") throw unavailable(found);
    return found;
  }

  private questionOf(name: string | undefined, tenantId?: string): Question<Key> {
    const id = `${name} ${tenantId ?? ""}`;
    let question = this.unsent.get(id);
    if (!question) this.unsent.set(id, (question = { name, tenantId, answer: deferred() }));
    return question;
  }

  private async askAll(): Promise<void> {
    this.asking = true;
    while (this.unsent.size > 0) {
      const questions: Question<Key>[] = [];
      for (const [id, question] of this.unsent) {
        this.unsent.delete(id);
        if (questions.push(question) === MOST_AT_ONCE) break;
      }
      const found = await lookUpAll<Key>(this.redis, questions, this.catalogVersion()).catch(
        () => "away" as const,
      );
      questions.forEach(({ answer }, index) =>
        answer.resolve(typeof found === "string" ? found : found[index]!),
      );
    }
    this.asking = false;
  }
}
