import { type ReactNode, useState } from "react";
import { useCallableModels } from "@/components/keys/use-callable-models";
import { Answer } from "@/components/playground/answer";
import { useChat } from "@/components/playground/use-chat";
import { Button } from "@/components/ui/button";
import { Options, Select } from "@/components/ui/controls";
import { Faint } from "@/components/ui/text";

const QUESTION = "Say hello in one short sentence.";
const MAX_TOKENS = 1024;

interface TrialCallProps {
  tenant: string;
  isNext: boolean;
  onCall: () => void;
}

export function TrialCall({ tenant, isNext, onCall }: TrialCallProps): ReactNode {
  const { data, error } = useCallableModels(tenant);
  const models = data?.map(({ model }) => model);
  const [chosen, choose] = useState<string>();
  const { turns, running, send } = useChat(tenant);
  if (!models) return <Faint>{error?.message}</Faint>;
  const model = chosen ?? models[0];
  if (!model) return <Faint>The plan of {tenant} has no priced model yet.</Faint>;
  const turn = turns.at(-1);
  return (
    <>
      <Select
        aria-label="Model"
        className="w-44"
        value={model}
        onChange={(event) => choose(event.target.value)}
      >
        <Options values={models} />
      </Select>
      <Button
        variant={isNext ? "primary" : "secondary"}
        busy={running}
        onClick={() => {
          onCall();
          void send(QUESTION, { model, maxTokens: MAX_TOKENS });
        }}
      >
        Call as {tenant}
      </Button>
      {turn && (
        <div aria-live="polite" className="mb-2 w-full rounded-md border bg-wash px-3 py-2">
          <Answer turn={turn} tenant={tenant} base={`/tenants/${tenant}`} />
        </div>
      )}
    </>
  );
}
