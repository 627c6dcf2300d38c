import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { toast } from "sonner";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { usePages } from "@/components/data/use-pages";
import { countOf } from "@/components/format/numbers";
import { formatDatedMinute } from "@/components/format/times";
import { formatActor, namesOf } from "@/components/format/words";
import { CheckboxField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { limitsBody, type LimitValues } from "@/components/forms/values";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable, NoRows } from "@/components/ui/data-table";
import { Notice } from "@/components/ui/notice";
import { Faint } from "@/components/ui/text";
import { limitsInput } from "@/lib/contracts/fields";
import { withoutNulls } from "@/lib/contracts/patch";
import type { Enforcement, ObservedTenant } from "@/lib/contracts/quotas";
import { type BucketName, LIMIT_LABELS, type Limits } from "@/lib/core/limits";

interface EnforceProps {
  tenants: ObservedTenant[];
  valuesOf: (tenant: ObservedTenant) => LimitValues<BucketName>;
  onEnforced: () => void;
  onClose: () => void;
}

/** An empty field leaves the limit as it is. */
function limitsOf(id: string, values: LimitValues<BucketName>): Limits {
  const limits = withoutNulls<Limits>(limitsBody(values));
  const issue = limitsInput.safeParse(limits).error?.issues[0];
  if (issue) throw new Error(`For ${id}, ${LIMIT_LABELS[issue.path[0] as BucketName]} ${issue.message}.`);
  return limits;
}

export function EnforceDialog({ tenants, valuesOf, onEnforced, onClose }: EnforceProps): ReactNode {
  const form = useForm({ defaultValues: { allowNoCredit: false } });
  const allowNoCredit = useWatch({ control: form.control, name: "allowNoCredit" });
  const penniless = tenants.filter((tenant) => !tenant.hasCredit).map(({ id }) => id);
  const included = tenants.filter((tenant) => allowNoCredit || tenant.hasCredit);
  async function save(): Promise<Enforcement> {
    if (included.length === 0) throw new Error("None of these tenants has credit. Grant some first.");
    const rows = included.map((row) => ({
      id: row.id,
      version: row.version,
      limits: limitsOf(row.id, valuesOf(row)),
    }));
    return api.createEnforcement({ body: { tenants: rows, allowNoCredit } });
  }
  return (
    <FormDialog
      title="Enforce quotas?"
      description="From their next call these tenants are charged, and held to the limits per minute and per day in the table and to their plan's others. You can undo it; what was charged meanwhile stays."
      submitLabel={`Enforce for ${countOf(included.length, "tenant")}`}
      done="Enforced the quotas"
      form={form}
      save={save}
      onSaved={() => {
        onEnforced();
        onClose();
      }}
      onClose={onClose}
    >
      {penniless.length > 0 && (
        <>
          <Notice tone="warn">
            Without credit, every call would be refused at once: {namesOf(penniless)}.
          </Notice>
          <CheckboxField
            name="allowNoCredit"
            label="Enforce for those too"
            hint="Otherwise they stay observed."
          />
        </>
      )}
    </FormDialog>
  );
}

function UndoDialog({ enforcement, onClose }: { enforcement: Enforcement; onClose: () => void }): ReactNode {
  return (
    <FormDialog
      title={`Observe ${countOf(enforcement.tenants.length, "tenant")} again?`}
      description="They get back the limits that they had. Whatever has been edited since stays as it is."
      submitLabel="Undo enforcement"
      form={useForm()}
      save={() => api.undoEnforcement({ params: { enforcement: `${enforcement.id}` } })}
      onSaved={({ kept }) => {
        const edits = namesOf(kept.map(({ tenant, fields }) => `${tenant} (${fields.join(", ")})`));
        toast.success(
          "Undid the enforcement",
          edits ? { description: `Kept later edits to ${edits}.`, duration: 20_000 } : {},
        );
        onClose();
      }}
      onClose={onClose}
    >
      <p className="font-mono text-xs wrap-anywhere text-muted">{namesOf(enforcement.tenants)}</p>
    </FormDialog>
  );
}

const COLUMNS: Column<Enforcement>[] = [
  { header: "Tenants", cell: ({ tenants }) => namesOf(tenants) },
  {
    header: "By",
    width: "w-52",
    from: "md",
    cell: ({ createdBy }) => <Faint>{formatActor(createdBy)}</Faint>,
  },
  {
    header: "When",
    width: "w-44",
    from: "sm",
    cell: ({ createdAt }) => <Faint>{formatDatedMinute(createdAt)}</Faint>,
  },
];

export function Enforcements(): ReactNode {
  const [undoing, setUndoing] = useState<Enforcement>();
  const pages = usePages({
    key: ["enforcements"],
    limit: 10,
    read: (query) => api.listEnforcements({ query }),
  });
  const undo = (row: Enforcement): ReactNode =>
    row.undoneAt ? (
      <Badge>Undone</Badge>
    ) : (
      <Permitted to="tenants:write">
        <Button className="h-7" onClick={() => setUndoing(row)}>
          Undo
        </Button>
      </Permitted>
    );
  return (
    <Section title="Enforcements">
      <DataTable
        label="Enforcements"
        columns={[...COLUMNS, { header: "Undo", kind: "actions", width: "w-24", cell: undo }]}
        {...pages}
        rowKey={({ id }) => id}
        empty={<NoRows>No quotas have been enforced yet</NoRows>}
      />
      {undoing && <UndoDialog enforcement={undoing} onClose={() => setUndoing(undefined)} />}
    </Section>
  );
}
