import { useQuery } from "@tanstack/react-query";
import { Package, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useForm, useWatch } from "react-hook-form";
import { useCan } from "@/components/access/principal";
import { api, CREATE_ONLY } from "@/components/data/api";
import { formatMoney } from "@/components/format/money";
import { DecimalField } from "@/components/forms/amount-field";
import { TextField } from "@/components/forms/fields";
import { ConfirmDialog, editorWords, FormDialog } from "@/components/forms/form-dialog";
import { textOrNull, toText, wholeOrNull } from "@/components/forms/values";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { type Column, DataTable } from "@/components/ui/data-table";
import { FieldRow } from "@/components/ui/field";
import { menuColumn } from "@/components/ui/menu";
import { EmptyState } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import { type Pack, packInput, paymentRoutes } from "@/lib/contracts/payments";
import { formatPrice } from "@/lib/core/currencies";
import { formatLifetime } from "./pack-choice";

const COLUMNS: Column<Pack>[] = [
  { header: "Pack", cell: ({ id }) => <span className="font-medium">{id}</span> },
  { header: "Lifetime", from: "md", cell: formatLifetime },
  { header: "Credit", kind: "number", cell: ({ credit }) => formatMoney(credit) },
  { header: "Price", kind: "number", cell: ({ price, currency }) => formatPrice(price, currency) },
  { header: "Recorded as paid", kind: "number", from: "sm", cell: ({ paid }) => formatMoney(paid!) },
];

function PackDialog({ pack, onClose }: { pack?: Pack; onClose: () => void }): ReactNode {
  const form = useForm({
    defaultValues: {
      pack: toText(pack?.id),
      credit: toText(pack?.credit),
      price: toText(pack?.price),
      currency: pack?.currency ?? "USD",
      paid: toText(pack?.paid),
      expiryDays: toText(pack?.expiryDays),
    },
  });
  const foreign = useWatch({ control: form.control, name: "currency" }).trim().toUpperCase() !== "USD";
  return (
    <FormDialog
      {...editorWords("pack", pack?.id)}
      description={
        pack
          ? "A change pauses the automatic top-ups that buy this pack, until their tenants agree to it."
          : "An amount of credit that tenants can buy in the portal."
      }
      form={form}
      save={(values) =>
        api.putPack({
          params: paymentRoutes.putPack.params.parse({ pack: values.pack.trim() }),
          headers: pack ? undefined : CREATE_ONLY,
          body: packInput.parse({
            credit: values.credit.trim(),
            price: values.price.trim(),
            currency: values.currency,
            paid: (foreign && textOrNull(values.paid)) || undefined,
            expiryDays: wholeOrNull(values.expiryDays),
          }),
        })
      }
      onClose={onClose}
    >
      {!pack && <TextField name="pack" label="ID" placeholder="medium" />}
      <FieldRow>
        <DecimalField name="credit" label="Credit" leading="$" />
        <TextField
          name="expiryDays"
          label="Expires after"
          unit="days"
          placeholder="Never"
          inputMode="numeric"
        />
      </FieldRow>
      <FieldRow>
        <DecimalField name="price" label="Price" />
        <TextField name="currency" label="Currency" />
      </FieldRow>
      {foreign && (
        <DecimalField
          name="paid"
          label="The price in dollars"
          leading="$"
          hint="The ledger is kept in dollars, and records this as paid."
        />
      )}
    </FormDialog>
  );
}

export function PacksSection(): ReactNode {
  const query = useQuery({ queryKey: ["packs"], queryFn: () => api.listPacks() });
  const mayWrite = useCan()("preferences:write");
  const [dialog, opener] = useDialog();
  const menu = menuColumn<Pack>(
    ({ id }) => id,
    (pack) => [
      { label: "Edit", icon: Pencil, onSelect: opener(PackDialog, { pack }) },
      {
        label: "Delete",
        icon: Trash2,
        danger: true,
        onSelect: opener(ConfirmDialog, {
          title: `Delete ${pack.id}?`,
          description: "Orders already made are kept. Automatic top-ups that buy it are paused.",
          submitLabel: "Delete pack",
          save: () => api.deletePack({ params: { pack: pack.id } }),
        }),
      },
    ],
  );
  const create = mayWrite && (
    <Button onClick={opener(PackDialog, {})}>
      <Plus /> New pack
    </Button>
  );
  return (
    <Section title="Credit packs" actions={create}>
      <DataTable
        label="Credit packs"
        columns={[...COLUMNS, mayWrite && menu]}
        query={query}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={Package} title="No packs yet">
            A pack is an amount of credit at a price. Until one is on sale, tenants request top-ups.
          </EmptyState>
        }
      />
      {dialog}
    </Section>
  );
}
