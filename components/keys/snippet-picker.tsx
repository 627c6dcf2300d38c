import { type ReactNode, useState } from "react";
import { PROTOCOL_LABELS } from "@/components/providers/presets";
import { Options, Select } from "@/components/ui/controls";
import { CodeBlock } from "@/components/ui/copy";
import { Segmented } from "@/components/ui/segmented";
import type { Protocol } from "@/lib/contracts/documents";
import type { CallableModel } from "@/lib/contracts/keys";
import { INSTALL, type Language, LANGUAGES, SNIPPETS } from "./snippets";

const SAMPLE_CAP = 1024;
const ANY_MODEL: CallableModel = { model: "MODEL", protocols: ["openai"], maxOutputTokens: SAMPLE_CAP };
const LANGUAGE_OPTIONS = LANGUAGES.map((value) => ({ value, label: value }));

interface SnippetPickerProps {
  models: CallableModel[];
  /** Without it, the snippet reads the key from the environment. */
  secret?: string;
}

/** A first call, in any SDK that can reach one of the models. Only for the browser, whose address it shows. */
export function SnippetPicker({ models, secret }: SnippetPickerProps): ReactNode {
  const [language, setLanguage] = useState<Language>("curl");
  const [chosen, choose] = useState<{ model?: string; protocol?: Protocol }>({});
  const all = models.length > 0 ? models : [ANY_MODEL];
  const reachable = all.filter(({ protocols }) => !chosen.protocol || protocols.includes(chosen.protocol));
  const { model, protocols, maxOutputTokens } =
    reachable.find((each) => each.model === chosen.model) ?? reachable[0] ?? all[0]!;
  const protocol = protocols.find((each) => each === chosen.protocol) ?? protocols[0]!;
  const sdks = (Object.keys(PROTOCOL_LABELS) as Protocol[])
    .filter((value) => all.some((each) => each.protocols.includes(value)))
    .map((value) => ({ value, label: PROTOCOL_LABELS[value] }));
  const call = { model, secret, origin: location.origin, maxTokens: Math.min(SAMPLE_CAP, maxOutputTokens) };
  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-2">
        <Segmented
          label="SDK"
          value={protocol}
          options={sdks}
          onChange={(protocol) => choose({ model, protocol })}
        />
        <Segmented label="Language" value={language} options={LANGUAGE_OPTIONS} onChange={setLanguage} />
        {all.length > 1 && (
          <Select
            aria-label="Model"
            className="min-w-32 flex-1 sm:ml-auto sm:max-w-52"
            value={model}
            onChange={(event) => choose({ ...chosen, model: event.target.value })}
          >
            <Options values={reachable.map((each) => each.model)} />
          </Select>
        )}
      </div>
      {language !== "curl" && <CodeBlock label="Install command" code={INSTALL[protocol][language]} />}
      <CodeBlock label="Snippet" code={SNIPPETS[protocol](call)[language]} />
    </div>
  );
}
