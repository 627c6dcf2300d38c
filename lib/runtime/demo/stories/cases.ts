import { putPreferences } from "@/lib/catalog/preferences";
import { caseInput, type Case } from "@/lib/contracts/cases";
import type { OperatorRole } from "@/lib/contracts/permissions";
import { routes } from "@/lib/contracts/routes";
import { firstCallIdAt } from "@/lib/core/ids";
import { formatDecimal, parseDecimal } from "@/lib/core/money";
import { db } from "@/lib/stores/postgres";
import { addMessage, addNote, openCase, putCase } from "@/lib/support/cases/cases";
import { approveRefund, requestRefund } from "@/lib/support/cases/refunds";
import type { Party } from "@/lib/support/cases/rows";
import { emailOf, type Stage } from "../stage";
import type { Story, StoryEvent } from "../story";
import { FLAGSHIP, NOISY } from "../tenants";

/** Low, since the demo's calls are cheap. */
const APPROVAL_ABOVE = "0.05";

async function party(role: OperatorRole | "owner"): Promise<Party> {
  const person = await db().user.findFirstOrThrow({ where: { email: emailOf(role) } });
  return { actor: `user:${person.email}`, isOperator: role !== "owner", person };
}

/** The steps of one case, each at its time. */
class Thread {
  readonly events: StoryEvent[] = [];
  private opened!: Case;

  constructor(
    private readonly stage: Stage,
    private readonly tenant: string,
  ) {}

  private at(daysAgo: number, happen: (nowMs: number) => Promise<unknown>): this {
    this.events.push({ daysAgo, happen: () => happen(this.stage.timeOf(daysAgo)) });
    return this;
  }

  open(
    daysAgo: number,
    by: "owner" | "support",
    reason: string,
    matter: () => Promise<object> | object,
  ): this {
    return this.at(daysAgo, async (nowMs) => {
      const [opener, input] = [await party(by), caseInput.parse({ ...(await matter()), reason })];
      this.opened = await this.stage.change(by, routes.openCase, (tx) =>
        openCase(tx, this.tenant, opener, input, nowMs),
      );
    });
  }

  answer(daysAgo: number, text: string): this {
    return this.at(daysAgo, () =>
      this.stage.change("support", routes.addCaseMessage, async (tx) =>
        addMessage(tx, this.tenant, this.opened.id, await party("support"), text),
      ),
    );
  }

  note(daysAgo: number, text: string): this {
    return this.at(daysAgo, () =>
      this.stage.change("support", routes.addCaseNote, async (tx) =>
        addNote(tx, this.opened.id, await party("support"), text),
      ),
    );
  }

  /** Half of what is in dispute. With `settles`, finance approves it and the case is resolved. */
  refund(daysAgo: number, reason: string, settles: boolean): this {
    const { stage } = this;
    return this.at(daysAgo, async (nowMs) => {
      const { id } = this.opened;
      const amount = formatDecimal(parseDecimal(this.opened.amount) / 2n);
      const refund = await stage.change("support", routes.requestRefund, async (tx) =>
        requestRefund(tx, id, await party("support"), { amount, reason }, nowMs),
      );
      if (!settles) return;
      await stage.change("finance", routes.approveRefund, async (tx) =>
        approveRefund(tx, { case: id, refund: refund.id }, await party("finance"), nowMs),
      );
      await stage.change("support", routes.putCase, (tx) => putCase(tx, id, { status: "resolved" }, nowMs));
    });
  }
}

/** A case in each state: resolved with a refund, answered, waiting for approval, and new. */
export const cases: Story = {
  events(stage) {
    const days = (from: number, to: number) => (): object => ({
      period: {
        from: new Date(stage.timeOf(from)).toISOString(),
        to: new Date(stage.timeOf(to)).toISOString(),
      },
    });
    const dearest = (tenantId: string, take: number) => async (): Promise<object> => {
      const where = { tenantId, id: { gte: firstCallIdAt(stage.timeOf(60)) } };
      const calls = await db().call.findMany({
        where,
        orderBy: { charge: "desc" },
        take,
        select: { id: true },
      });
      return { calls: calls.map(({ id }) => id) };
    };
    const chargedBack = async (): Promise<object> => ({
      topUp: (await db().topUp.findFirstOrThrow({ where: { tenantId: "snake-oil-wholesale" } })).id,
    });
    const rules = { approvalAbove: APPROVAL_ABOVE };
    const threads = [
      new Thread(stage, FLAGSHIP)
        .open(
          19,
          "owner",
          "These three answers were cut off. Were we charged for all of them?",
          dearest(FLAGSHIP, 3),
        )
        .answer(
          18.8,
          "Each was charged for the tokens that it used, as the evidence shows. We are giving half of it back all the same.",
        )
        .refund(18.7, "Goodwill for a long-standing tenant.", true),
      new Thread(stage, "snake-oil-wholesale")
        .open(8.2, "support", "Your bank has charged this top-up back. Can you tell us why?", chargedBack)
        .note(8.1, "The evidence pack goes to the bank if we hear nothing this week."),
      new Thread(stage, FLAGSHIP)
        .open(4.4, "owner", "Why did last week cost more than the one before?", days(12, 5))
        .answer(4.2, "The explanation below splits the change. Does it match what your team shipped?"),
      new Thread(stage, NOISY)
        .open(1.9, "support", "You told us that your import ran twice.", days(40, 2))
        .note(1.8, "Their job restarted after a deploy. It is the first time, so I would meet them halfway.")
        .refund(1.7, "Half of an import that ran twice.", false),
      new Thread(stage, FLAGSHIP).open(0.15, "owner", "We do not recognise this call.", dearest(FLAGSHIP, 1)),
    ];
    return [
      {
        daysAgo: 80,
        happen: () =>
          stage.change("admin", routes.putRefundRules, (tx) => putPreferences(tx, "refund-rules", rules)),
      },
      ...threads.flatMap(({ events }) => events),
    ];
  },
};
