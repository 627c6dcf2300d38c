"use client";

import { MessagesSquare, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCount } from "@/components/format/numbers";
import { toWhole } from "@/components/forms/values";
import { useCallableModels } from "@/components/keys/use-callable-models";
import { useTenantBase, useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Input, Options, Select, TextArea } from "@/components/ui/controls";
import { Field } from "@/components/ui/field";
import { EmptyState, ErrorState } from "@/components/ui/states";
import { Answer } from "./answer";
import { Composer } from "./composer";
import { type Turn, useChat } from "./use-chat";

const DEFAULT_MAX_TOKENS = 4096;

function Conversation({ turns }: { turns: Turn[] }): ReactNode {
  const place = { tenant: useTenantId(), base: useTenantBase() };
  // A reversed column stays at its end as an answer grows, unless the reader has scrolled up.
  return (
    <div
      role="log"
      aria-label="Conversation"
      tabIndex={0}
      className="flex min-h-0 flex-1 flex-col-reverse overflow-y-auto rounded-t-lg"
    >
      <div className="mb-auto flex flex-col gap-6 p-4">
        {turns.map((turn) => (
          <div key={turn.id} className="flex flex-col gap-3">
            <p className="max-w-[85%] self-end rounded-lg bg-hover px-3 py-1.5 leading-6 wrap-anywhere whitespace-pre-wrap">
              {turn.question}
            </p>
            <Answer turn={turn} {...place} />
          </div>
        ))}
      </div>
    </div>
  );
}

function Welcome({ hasModels }: { hasModels: boolean }): ReactNode {
  return (
    <EmptyState icon={MessagesSquare} title={hasModels ? "Ask a model something" : "No model to call"}>
      {hasModels
        ? "These are real calls, within the account's limits and charged to its credit. Their text is not stored."
        : "The plan has no priced model yet."}
    </EmptyState>
  );
}

export function Playground(): ReactNode {
  const tenant = useTenantId();
  const query = useCallableModels(tenant);
  const { data: models, error } = query;
  const { turns, running, send, stop, clear } = useChat(tenant);
  const [choices, setChoices] = useState({ model: "", system: "", maxTokens: "" });
  const bind = (name: keyof typeof choices): object => ({
    value: choices[name],
    onChange: ({ target }: { target: { value: string } }) => setChoices({ ...choices, [name]: target.value }),
  });
  const chosen = models?.find(({ model }) => model === choices.model) ?? models?.[0];
  const usualTokens = Math.min(DEFAULT_MAX_TOKENS, chosen?.maxOutputTokens ?? Infinity);
  const maxTokens = choices.maxTokens.trim() ? toWhole(choices.maxTokens) : usualTokens;
  return (
    <div className="grid gap-6 lg:grid-cols-[minmax(0,1fr)_16rem]">
      <Card aria-label="Chat" className="flex h-[55dvh] min-h-80 lg:h-[calc(100dvh-15rem)] flex-col">
        {turns.length > 0 ? (
          <Conversation turns={turns} />
        ) : (
          <div className="grid flex-1 place-items-center">
            {error && !models ? <ErrorState query={query} /> : <Welcome hasModels={models?.length !== 0} />}
          </div>
        )}
        <Composer
          running={running}
          ready={running || (chosen !== undefined && maxTokens > 0)}
          onSend={(question) => send(question, { model: chosen!.model, system: choices.system, maxTokens })}
          onStop={stop}
        />
      </Card>
      <div className="flex flex-col gap-4">
        <Field label="Model">
          {(control) => (
            <Select {...control} {...bind("model")} value={chosen?.model ?? ""}>
              <Options values={models?.map(({ model }) => model) ?? []} />
            </Select>
          )}
        </Field>
        <Field label="System prompt">
          {(control) => (
            <TextArea
              rows={6}
              placeholder="None"

              {...control}
              {...bind("system")}
            />
          )}
        </Field>
        <Field
          label="Most output tokens"
          hint="A stopped answer may still be charged up to this."
          error={maxTokens > 0 ? undefined : "Must be a whole number above 0"}
        >
          {(control) => (
            <Input
              inputMode="numeric"
              placeholder={formatCount(usualTokens)}
              {...control}
              {...bind("maxTokens")}
            />
          )}
        </Field>
        <Button disabled={turns.length === 0} onClick={clear}>
          <RotateCcw /> New conversation
        </Button>
      </div>
    </div>
  );
}
