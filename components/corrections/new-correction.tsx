import { DateTime } from "luxon";
import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useModels } from "@/components/data/queries";
import { formatDatedMinute } from "@/components/format/times";
import { CheckboxField, IdField, SelectField, TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { textOrNull } from "@/components/forms/values";
import { routeLabel } from "@/components/sheets/classes";
import { SheetFields } from "@/components/sheets/sheet-fields";
import { sheetBody, sheetValues } from "@/components/sheets/sheet-values";
import { Button, type ButtonProps } from "@/components/ui/button";
import { FieldGroup } from "@/components/ui/field";
import type { Page, PageQuery } from "@/lib/contracts/pages";
import type { PastVersion, RouteName } from "@/lib/contracts/versions";
import { SluiceError } from "@/lib/core/errors";

const FIELD_FORMAT = "yyyy-LL-dd'T'HH:mm:ss";

interface Scope {
  model: string;
  tenant: string;
  from: string;
  to: string;
}

/** The versions that were in force at the end of the span. */
interface Past {
  scope: Scope;
  rates: PastVersion | undefined;
  prices: (PastVersion & { route: RouteName })[];
}

function timeOf(scope: Scope, field: "from" | "to"): string {
  const time = new Date(scope[field]);
  if (time.getTime() <= Date.now()) return time.toISOString();
  throw new SluiceError("invalid_request", "Choose a date and time in the past", field);
}

/** Those that began before `to`, the latest first. */
async function versionsBefore<T extends PastVersion>(
  to: string,
  read: (query: PageQuery) => Promise<Page<T>>,
): Promise<T[]> {
  const versions: T[] = [];
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page: Page<T> = await read({ cursor, limit: 100 });
    versions.push(...page.items.filter((each) => each.state !== "cancelled" && each.effectiveFrom < to));
    cursor = page.nextCursor;
  }
  return versions.sort((a, b) => b.effectiveFrom.localeCompare(a.effectiveFrom));
}

async function readPast(scope: Scope): Promise<Past> {
  const [from, to] = [timeOf(scope, "from"), timeOf(scope, "to")];
  if (to <= from) throw new SluiceError("invalid_request", "Choose a time after the start", "to");
  const [model, tenant] = [scope.model, textOrNull(scope.tenant)];
  const [rates, prices, exceptions] = await Promise.all([
    versionsBefore(to, (query) => api.listRates({ params: { model }, query })),
    tenant ? [] : versionsBefore(to, (query) => api.listPrices({ params: { model }, query })),
    tenant ? versionsBefore(to, (query) => api.listExceptionHistory({ params: { tenant }, query })) : [],
  ]);
  const priced = prices.filter(({ sheet }) => sheet);
  return {
    scope,
    rates: [...exceptions.filter((each) => each.model === model), ...rates].find(({ sheet }) => sheet),
    prices: priced.filter(
      (each) => each === priced.find(({ route }) => routeLabel(route) === routeLabel(each.route)),
    ),
  };
}

interface StepProps {
  onClose: () => void;
}

function ScopeStep({
  scope,
  onRead,
  onClose,
}: StepProps & { scope: Scope; onRead: (past: Past) => void }): ReactNode {
  const zone = `In ${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  return (
    <FormDialog
      title="Correct a past price"
      description="Which calls were priced wrongly? Nothing is posted until you have seen the effect."
      submitLabel="Continue"
      form={useForm({ defaultValues: scope })}
      save={readPast}
      onSaved={onRead}
      onClose={onClose}
    >
      <IdField name="model" label="Model" query={useModels()} />

      <TextField name="from" label="From" type="datetime-local" step={1} hint={zone} />
      <TextField name="to" label="Until" type="datetime-local" step={1} hint="By the start of the call" />

      <TextField
        name="tenant"
        label="Rates agreed with"
        placeholder="Nobody: correct the rates for all"
        hint="A tenant's id. Agreed rates get no markup."
      />
    </FormDialog>
  );
}

function SheetsStep({ past, onBack, onClose }: StepProps & { past: Past; onBack: () => void }): ReactNode {
  const { scope } = past;
  const [from, to] = [timeOf(scope, "from"), timeOf(scope, "to")];
  const form = useForm({
    defaultValues: {
      note: "",
      ofRates: true,
      rates: sheetValues(past.rates?.sheet),
      route: "",
      prices: sheetValues(),
    },
  });
  const [ofRates, routeId] = useWatch({ control: form.control, name: ["ofRates", "route"] });
  const versionOf = (id: string): Past["prices"][0] | undefined =>
    past.prices.find((each) => String(each.id) === id);
  const route = versionOf(routeId)?.route;
  const since = past.rates && past.rates.effectiveFrom > from && formatDatedMinute(past.rates.effectiveFrom);
  return (
    <FormDialog
      wide
      title={`What ${scope.model} should have been`}
      description={`In dollars per million tokens, filled in with what was in force${since ? ` from ${since}. These will count for the whole span` : ""}.`}
      submitLabel="Preview"
      form={form}
      save={({ note, rates, prices }) =>
        api.createCorrection({
          body: {
            ...{ model: scope.model, tenant: textOrNull(scope.tenant), from, to, note },
            rates: ofRates ? sheetBody(rates, "rates") : null,
            route: route && { ...route, prices: sheetBody(prices, "prices") },
          },
        })
      }
      leadsTo={({ id }) => `/corrections/${id}`}
      onBack={onBack}
      onClose={onClose}
    >
      <TextField
        name="note"
        label="What went wrong"
        hint="Tenants read this, in their ledger and in a notification."
      />
      <CheckboxField name="ofRates" label="Correct the rates that tenants paid" />
      {ofRates && <SheetFields name="rates" unit="rate" />}
      {past.prices.length > 0 && (
        <FieldGroup title="Our cost" hint="A route's prices change the margin, and no charge.">
          <SelectField
            name="route"
            label="Route"
            onChange={({ target }) => form.setValue("prices", sheetValues(versionOf(target.value)?.sheet))}
          >
            <option value="">Its prices were right</option>
            {past.prices.map((each) => (
              <option key={each.id} value={each.id}>
                {routeLabel(each.route)}
              </option>
            ))}
          </SelectField>
          {route && <SheetFields name="prices" unit="price" />}
        </FieldGroup>
      )}
    </FormDialog>
  );
}

function Steps({ model, onClose }: StepProps & { model: string }): ReactNode {
  const [scope, setScope] = useState<Scope>(() => ({
    model,
    tenant: "",
    from: "",
    to: DateTime.now().toFormat(FIELD_FORMAT),
  }));
  const [past, setPast] = useState<Past>();
  if (past) return <SheetsStep past={past} onBack={() => setPast(undefined)} onClose={onClose} />;
  function onRead(read: Past): void {
    setScope(read.scope);
    setPast(read);
  }
  return <ScopeStep scope={scope} onRead={onRead} onClose={onClose} />;
}

export function NewCorrection({ model = "", ...button }: { model?: string } & ButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  if (!useCan()("corrections:write")) return null;
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        Correct a past price
      </Button>
      {open && <Steps model={model} onClose={() => setOpen(false)} />}
    </>
  );
}
