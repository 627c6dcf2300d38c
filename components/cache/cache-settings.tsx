import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { api } from "@/components/data/api";
import { countOf } from "@/components/format/numbers";
import { CheckboxField, SelectField, TextField } from "@/components/forms/fields";
import { SettingsForm } from "@/components/forms/settings-form";
import { changesOf, toWhole } from "@/components/forms/values";
import { Options } from "@/components/ui/controls";
import { FieldRow } from "@/components/ui/field";
import { cacheInput, type ResponseCache } from "@/lib/contracts/cache";

const UNITS = Object.entries({ day: 86_400, hour: 3600, minute: 60, second: 1 });
const LIFETIMES = [60, 300, 900, 3600, 6 * 3600, 86_400, 7 * 86_400, 30 * 86_400];

function lifetimeText(seconds: number): string {
  const [unit, length] = UNITS.find(([, each]) => seconds % each === 0)!;
  return countOf(seconds / length, unit);
}

export function CacheSettings({ tenant, cache }: { tenant: string; cache: ResponseCache }): ReactNode {
  const { enabled, lifetimeSeconds, maxMegabytes } = cache;
  const form = useForm({
    values: { enabled, lifetimeSeconds: String(lifetimeSeconds), maxMegabytes: String(maxMegabytes) },
    resetOptions: { keepDirtyValues: true },
  });
  const lifetimes = [...new Set([...LIFETIMES, lifetimeSeconds])].sort((a, b) => a - b);
  return (
    <SettingsForm
      permission="cache:write"
      form={form}
      save={(values) => {
        const chosen = {
          enabled: values.enabled,
          lifetimeSeconds: Number(values.lifetimeSeconds),
          maxMegabytes: toWhole(values.maxMegabytes),
        };
        const body = cacheInput.parse(changesOf({ enabled, lifetimeSeconds, maxMegabytes }, chosen));
        return api.putCache({ params: { tenant }, body });
      }}
      done="Saved the cache's settings"
    >
      <CheckboxField
        name="enabled"
        label="Answer repeated requests from the cache"
        hint={`Answers are stored encrypted. An identical request gets the same one, for ${cache.hitPercent}% of the charge.`}
      />
      <FieldRow>
        <SelectField name="lifetimeSeconds" label="Keep answers for">
          <Options values={lifetimes} labelOf={lifetimeText} />
        </SelectField>
        <TextField name="maxMegabytes" label="Size" unit="MB" inputMode="numeric" />
      </FieldRow>
      <p className="text-xs text-muted">Turning it off, or lowering either figure, empties it.</p>
    </SettingsForm>
  );
}
