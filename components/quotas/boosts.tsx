import { CircleStop, Zap } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { formatCount } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { limitsBody, limitValues } from "@/components/forms/values";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { FieldRow } from "@/components/ui/field";
import { Faint, LimitsText } from "@/components/ui/text";
import { type Boost, boostInput } from "@/lib/contracts/quotas";
import { LIMIT_LABELS, LIMIT_NAMES, type Limits } from "@/lib/core/limits";
import { HOUR_MS } from "@/lib/core/time";
import { useLimits } from "./use-limits";

const HOURS = { 1: "1 hour", 4: "4 hours", 24: "1 day", 72: "3 days", 168: "1 week", 720: "30 days" };

function BoostDialog({ standing, onClose }: { standing: Limits; onClose: () => void }): ReactNode {
  const tenant = useTenantId();
  const names = LIMIT_NAMES.filter((name) => standing[name]);
  return (
    <FormDialog
      wide
      title="Boost limits"
      description="Raises limits from the next call on, and ends by itself. Leave the others empty."
      submitLabel="Start boost"
      done="Started the boost"
      form={useForm({ defaultValues: { limits: limitValues(names), hours: "24", reason: "" } })}
      save={({ limits, hours, reason }) => {
        const expiresAt = new Date(Date.now() + Number(hours) * HOUR_MS).toISOString();
        return api.createBoost({
          params: { tenant },
          body: boostInput.parse({ limits: limitsBody(limits), reason, expiresAt }),
        });
      }}
      onClose={onClose}
    >
      <FieldRow columns={3}>
        {names.map((name) => (
          <TextField
            key={name}
            name={`limits.${name}`}
            label={capitalise(LIMIT_LABELS[name])}
            placeholder={`Above ${formatCount(standing[name]!)}`}
            inputMode="numeric"
          />
        ))}
      </FieldRow>
      <FieldRow columns={3}>
        <SelectField name="hours" label="Lasts">
          {Object.entries(HOURS).map(([hours, label]) => (
            <option key={hours} value={hours}>
              {label}
            </option>
          ))}
        </SelectField>
        <TextField
          name="reason"
          label="Reason"
          hint="The tenant does not see it."
          className="sm:col-span-2"
        />
      </FieldRow>
    </FormDialog>
  );
}

const COLUMNS: Column<Boost>[] = [
  { header: "Raised to", cell: ({ limits }) => <LimitsText limits={limits} /> },
  {
    header: "Status",
    width: "w-24",
    from: "sm",
    cell: ({ status }) => (
      <Badge tone={status === "active" ? "accent" : "neutral"}>{capitalise(status)}</Badge>
    ),
  },
  {
    header: "Until",
    width: "w-40",
    cell: ({ endedAt, expiresAt }) => formatZonedMinute(endedAt ?? expiresAt),
  },
];

const REASON: Column<Boost> = {
  header: "Reason",
  from: "md",
  cell: ({ reason, createdBy, endedBy }) => (
    <span title={reason}>
      {reason}
      <span className="block truncate text-xs">
        <Faint>
          By {createdBy?.replace(/^user:/, "")}
          {endedBy && `, ended by ${endedBy.replace(/^user:/, "")}`}
        </Faint>
      </span>
    </span>
  ),
};

export function Boosts(): ReactNode {
  const tenant = useTenantId();
  const inPortal = useInPortal();
  const mayBoost = useCan()("boosts:write") && !inPortal;
  const { data } = useLimits();
  const [starting, setStarting] = useState(false);
  const [ending, setEnding] = useState<string>();
  if (inPortal && !data?.boosts.length) return null;
  const end: Column<Boost> = {
    header: "Actions",
    kind: "actions",
    cell: ({ id, status }) =>
      status === "active" && (
        <IconButton label="End boost" onClick={() => setEnding(id)}>
          <CircleStop />
        </IconButton>
      ),
  };
  const start = mayBoost && data && Object.keys(data.standing).length > 0 && (
    <Button onClick={() => setStarting(true)}>
      <Zap /> Boost limits
    </Button>
  );
  return (
    <Section title="Boosts" actions={start}>
      <DataTable
        label="Boosts"
        columns={[...COLUMNS, ...(inPortal ? [] : [REASON]), ...(mayBoost ? [end] : [])]}
        query={{ data: { items: data?.boosts ?? [] } }}
        rowKey={({ id }) => id}
        empty={<NoRows>{data ? "No limit has been boosted" : ""}</NoRows>}
      />
      {starting && data && <BoostDialog standing={data.standing} onClose={() => setStarting(false)} />}
      {ending && (
        <ConfirmDialog
          title="End this boost?"
          description="The limits that it raised go back from the next call."
          submitLabel="End boost"
          done="Ended the boost"
          save={() => api.endBoost({ params: { tenant, boost: ending } })}
          onClose={() => setEnding(undefined)}
        />
      )}
    </Section>
  );
}
