"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { cn } from "@/components/ui/cn";
import { Link } from "@/components/ui/link";
import { FIRST_RUN_STEPS, type FirstRun, type FirstRunStep } from "@/lib/contracts/first-run";
import { SECOND_MS } from "@/lib/core/time";
import { TrialCall } from "./trial-call";

interface Step {
  title: string;
  why: string;
  /** Where it is done. The last step is done here. */
  href?: (tenant: string | null) => string;
}

const STEPS: Record<FirstRunStep, Step> = {
  provider: {
    title: "Add a provider",
    why: "Your account at OpenAI, Anthropic, Google or a compatible server.",
    href: () => "/providers?new=true",
  },
  model: {
    title: "Add a model",
    why: "The name that tenants call, and its prices.",
    href: () => "/models?new=true",
  },
  plan: { title: "Create a plan", why: "Limits, models and your markup.", href: () => "/plans?new=true" },
  tenant: { title: "Create a tenant", why: "One of your customers, on that plan.", href: () => "/tenants" },
  credit: {
    title: "Grant credit",
    why: "A call starts only if the balance covers it.",
    href: (tenant) => `/tenants/${tenant}/grants`,
  },
  key: {
    title: "Issue a key",
    why: "The tenant puts it in the SDK that it already uses.",
    href: (tenant) => `/tenants/${tenant}/keys`,
  },
  call: { title: "Make a call", why: "It goes to your provider, and is charged to the tenant." },
};

function Mark({ done, number }: { done: boolean; number: number }): ReactNode {
  return (
    <span
      className={cn(
        "grid size-5 shrink-0 place-items-center rounded-full text-xs font-medium",
        done ? "bg-good/10 text-good" : "border border-edge text-muted",
      )}
    >
      {done ? <Check role="img" aria-label="Done" className="size-3" /> : number}
    </span>
  );
}

/**
 * From an empty installation to its first charged call. Nothing once that is made, or it is dismissed.
 * `initial` comes with the page, which the list would otherwise push down.
 */
export function FirstRunChecklist({ initial }: { initial: FirstRun }): ReactNode {
  // The call that ends the checklist must not take its own charge off the page.
  const [called, setCalled] = useState(false);
  const { data } = useQuery({
    queryKey: ["first-run"],
    queryFn: () => api.getFirstRun(),
    initialData: initial,
    refetchInterval: ({ state }) => called && !state.data?.done.call && SECOND_MS,
  });
  const dismiss = useMutation({
    mutationFn: () => api.putFirstRun({ body: { dismissed: true } }),
    onError: ({ message }) => toast.error(message),
  });
  if (data.dismissed || (data.done.call && !called)) return null;
  const { done, tenant } = data;
  const next = FIRST_RUN_STEPS.find((step) => !done[step]);
  return (
    <Card aria-label="Get started">
      <header className="flex items-center gap-3 px-4 py-3">
        <h2 className="text-[15px] font-semibold tracking-tight">Get started</h2>
        <p className="flex-1 text-muted">
          {FIRST_RUN_STEPS.filter((step) => done[step]).length} of {FIRST_RUN_STEPS.length} done
        </p>
        <Button
          variant={done.call ? "primary" : "ghost"}
          busy={dismiss.isPending}
          onClick={() => dismiss.mutate()}
        >
          {done.call ? "Finish" : "Dismiss"}
        </Button>
      </header>
      <ol>
        {FIRST_RUN_STEPS.map((step, index) => {
          const { title, why, href } = STEPS[step];
          return (
            <li
              key={step}
              className="flex min-h-11 flex-wrap items-center gap-x-3 gap-y-2 border-t px-4 py-1.5"
            >
              <Mark done={done[step]} number={index + 1} />
              <p className="min-w-0 flex-1 basis-40">
                <span className={cn("mr-2 font-medium", done[step] && "text-muted")}>{title}</span>{" "}
                {!done[step] && <span className="text-muted max-sm:block">{why}</span>}
              </p>
              {step === next && href && (
                <Button asChild variant="primary">
                  <Link href={href(tenant)}>{title}</Link>
                </Button>
              )}
              {!href && tenant && (
                <TrialCall tenant={tenant} isNext={step === next} onCall={() => setCalled(true)} />
              )}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
