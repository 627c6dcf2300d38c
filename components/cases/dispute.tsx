import { Flag, Plus } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { useBrowserZone } from "@/components/charts/use-range";
import { api } from "@/components/data/api";
import { countOf } from "@/components/format/numbers";
import { formatPeriod } from "@/components/format/times";
import { SelectField, TextAreaField, TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { Button } from "@/components/ui/button";
import { FieldRow } from "@/components/ui/field";
import type { Input } from "@/lib/client/client";
import type { Routes } from "@/lib/contracts/routes";
import { SluiceError } from "@/lib/core/errors";
import { useCasesPath } from "./parts";

export type Matter = Omit<Input<Routes["openCase"]>["body"], "reason">;

const BLANK = { tenant: "", about: "period", from: "", to: "", calls: "", topUp: "", reason: "" };

function describe({ calls, period }: Matter): string {
  if (period) return `About all calls from ${formatPeriod(period)}.`;
  return calls
    ? `About ${calls.length === 1 ? "this call" : countOf(calls.length, "call")}.`
    : "About this top-up.";
}

function startOf(field: string, day: string, daysLater: number): string {
  const start = new Date(`${day}T00:00`);
  if (Number.isNaN(start.getTime())) throw new SluiceError("invalid_request", "Choose a day", field);
  start.setDate(start.getDate() + daysLater);
  return start.toISOString();
}

function matterIn({ about, from, to, calls, topUp }: typeof BLANK, timeZone: string): Matter {
  if (about === "calls") return { calls: calls.split(/[\s,;]+/).filter(Boolean) };
  if (about === "topUp") return { topUp: topUp.trim() };
  return { period: { from: startOf("from", from, 0), to: startOf("to", to || from, 1), timeZone } };
}

function MatterFields(): ReactNode {
  const about = useWatch({ name: "about" }) as string;
  return (
    <>
      <SelectField name="about" label="About">
        <option value="period">A period</option>
        <option value="calls">Calls</option>
        <option value="topUp">A top-up</option>
      </SelectField>
      {about === "period" && (
        <FieldRow>
          <TextField name="from" label="First day" type="date" />
          <TextField name="to" label="Last day" type="date" hint="Empty for one day." />
        </FieldRow>
      )}
      {about === "calls" && <TextAreaField ids name="calls" label="Call IDs" hint="One on each line." />}
      {about === "topUp" && (
        <TextField name="topUp" label="Top-up ID" hint="Or start from its row in Top-ups." />
      )}
    </>
  );
}

interface DisputeProps {
  /** The dialog asks for whichever of these two is left out. */
  tenant?: string;
  matter?: Matter;
  onClose: () => void;
}

export function DisputeDialog({ tenant, matter, onClose }: DisputeProps): ReactNode {
  const path = useCasesPath();
  const inPortal = useInPortal();
  const zone = useBrowserZone();
  return (
    <FormDialog
      title="Open a case"
      description={`${matter ? describe(matter) : ""} What the books say now is frozen with it, as evidence.`}
      submitLabel="Open case"
      done="Opened the case"
      form={useForm({ defaultValues: BLANK })}
      save={(values) => {
        const params = { tenant: tenant ?? values.tenant.trim() };
        if (!params.tenant) throw new SluiceError("invalid_request", "Name the tenant", "tenant");
        return api.openCase({
          params,
          body: { ...(matter ?? matterIn(values, zone)), reason: values.reason },
        });
      }}
      leadsTo={({ id }) => `${path}/${id}`}
      onClose={onClose}
    >
      {!tenant && <TextField name="tenant" label="Tenant ID" />}
      {!matter && <MatterFields />}
      <TextAreaField
        name="reason"
        label="What is wrong?"
        hint={inPortal ? "Support answers in the case." : "The tenant reads it."}
      />
    </FormDialog>
  );
}

interface DisputeButtonProps extends Pick<ComponentProps<typeof Button>, "variant" | "disabled"> {
  tenant?: string;
  /** Asked when the button is pressed, so that a live list or range holds still from then on. */
  matter?: () => Matter;
}

export function DisputeButton({ tenant, matter, ...button }: DisputeButtonProps): ReactNode {
  const [opened, setOpened] = useState<{ matter?: Matter }>();
  const disputes = useInPortal() && matter;
  if (!useCan(tenant)("cases:write")) return null;
  return (
    <>
      <Button {...button} onClick={() => setOpened({ matter: matter?.() })}>
        {matter ? <Flag className="text-faint" /> : <Plus />} {disputes ? "Dispute" : "Open a case"}
      </Button>
      {opened && <DisputeDialog tenant={tenant} {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
