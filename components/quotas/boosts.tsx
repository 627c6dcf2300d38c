import { CircleStop, Zap } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { useCan, useInPortal } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useTenant } from "@/components/data/queries";
import { formatCount } from "@/components/format/numbers";
import { formatZonedMinute } from "@/components/format/times";
import { capitalise, formatActor } from "@/components/format/words";
import { SelectField, TextField } from "@/components/forms/fields";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { limitsBody, limitValues } from "@/components/forms/values";
import { useAllowance } from "@/components/support/use-allowance";
import type { TenantDialogProps } from "@/components/tenants/tenant-dialogs";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { LabelledOptions } from "@/components/ui/controls";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Dialog } from "@/components/ui/dialog";
import { FieldRow } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { ErrorState } from "@/components/ui/states";
import { Faint, LimitsText } from "@/components/ui/text";
import { type Boost, boostInput } from "@/lib/contracts/quotas";
import type { Allowance } from "@/lib/contracts/support";
import { LIMIT_LABELS, LIMIT_NAMES } from "@/lib/core/limits";
import { HOUR_MS } from "@/lib/core/time";
import { useLimits } from "./use-limits";

const HOURS = { 1: "1 hour", 4: "4 hours", 24: "1 day", 72: "3 days", 168: "1 week", 720: "30 days" };

/** `allowance` is set for someone whose boosts are capped. */
function BoostForm({ tenant, allowance, onClose }: TenantDialogProps & { allowance?: Allowance }): ReactNode {
  const standing = tenant.terms.limits;
  const names = LIMIT_NAMES.filter((name) => standing[name]);
  const mostHours = allowance?.caps.boostHours ?? Infinity;
  const spans = Object.entries(HOURS).filter(([hours]) => Number(hours) <= mostHours);
  const usual = spans.findLast(([hours]) => Number(hours) <= 24)![0];
  return (
    <FormDialog
      wide
      title="Boost limits"
      description="Raises limits from the next call on, and ends by itself. Leave the others empty."
      notice={
        allowance && (
          <Notice>
            You can raise a limit by up to {allowance.caps.boostPercent}%. Boosts left to give this tenant:{" "}
            {allowance.boosts}.
          </Notice>
        )
      }
      submitLabel="Start boost"
      done="Started the boost"
      form={useForm({ defaultValues: { limits: limitValues(names), hours: usual, reason: "" } })}
      save={({ limits, hours, reason }) => {
        const expiresAt = new Date(Date.now() + Number(hours) * HOUR_MS).toISOString();
        return api.createBoost({
          params: { tenant: tenant.id },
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
          <LabelledOptions labels={Object.fromEntries(spans)} />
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

export function BoostDialog(props: TenantDialogProps): ReactNode {
  const allowance = useAllowance(props.tenant.id);
  if (useCan()("tenants:write")) return <BoostForm {...props} />;
  if (allowance.data) return <BoostForm {...props} allowance={allowance.data} />;
  return (
    allowance.error && (
      <Dialog title="Boost limits" description="What you may give is not known." onClose={props.onClose}>
        <ErrorState query={allowance} />
      </Dialog>
    )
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
          By {createdBy && formatActor(createdBy)}
          {endedBy && `, ended by ${formatActor(endedBy)}`}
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
  const boosted = useTenant(tenant).data;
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
        columns={[...COLUMNS, !inPortal && REASON, mayBoost && end]}
        query={{ data: { items: data?.boosts ?? [] } }}
        rowKey={({ id }) => id}
        empty={<NoRows>{data ? "No limit has been boosted" : ""}</NoRows>}
      />
      {starting && boosted && <BoostDialog tenant={boosted} onClose={() => setStarting(false)} />}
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
