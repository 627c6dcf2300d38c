import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { textOrNull, toText } from "@/components/forms/values";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Fact } from "@/components/ui/facts";
import { FieldRow } from "@/components/ui/field";
import { ErrorState, Skeleton } from "@/components/ui/states";
import { Faint } from "@/components/ui/text";
import { type BillingDetails, billingDetailsInput } from "@/lib/contracts/payments";

function mapValues<From, To>(values: Record<string, From>, convert: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, convert(value)]));
}

function DetailsDialog({ details, onClose }: { details: BillingDetails; onClose: () => void }): ReactNode {
  const tenant = useTenantId();
  return (
    <FormDialog
      title="Edit billing details"
      description="Later invoices and statements show these. Earlier ones do not change."
      submitLabel="Save changes"
      done="Saved the billing details"
      form={useForm({ defaultValues: mapValues(details, toText) })}
      save={(values) =>
        api.putBillingDetails({
          params: { tenant },
          body: billingDetailsInput.parse(mapValues(values, textOrNull)),
        })
      }
      onClose={onClose}
    >
      <TextField name="legalName" label="Legal name" autoComplete="organization" />
      <FieldRow>
        <TextField name="taxId" label="Tax ID" />
        <TextField name="email" label="Email for invoices" type="email" />
      </FieldRow>
      <FieldRow>
        <TextField name="line1" label="Address" autoComplete="address-line1" />
        <TextField name="line2" label="Address, second line" autoComplete="address-line2" />
      </FieldRow>
      <FieldRow>
        <TextField name="postalCode" label="Postal code" autoComplete="postal-code" />
        <TextField name="city" label="City" autoComplete="address-level2" />
      </FieldRow>
      <FieldRow>
        <TextField name="state" label="State or region" autoComplete="address-level1" />
        <TextField
          name="country"
          label="Country"
          autoComplete="country"
          placeholder="Two letters, such as US"
        />
      </FieldRow>
    </FormDialog>
  );
}

function addressOf({ line1, line2, postalCode, city, state, country }: BillingDetails): string {
  return [line1, line2, [postalCode, city].join(" ").trim(), state, country].filter(Boolean).join(", ");
}

export function DetailsSection(): ReactNode {
  const tenant = useTenantId();
  const [editing, setEditing] = useState(false);
  const query = useQuery({
    queryKey: ["billing details", tenant],
    queryFn: () => api.getBillingDetails({ params: { tenant } }),
  });
  const { data, error } = query;
  const facts = {
    "Legal name": data?.legalName,
    "Tax ID": data?.taxId,
    Address: data && addressOf(data),
    "Email for invoices": data?.email,
  };
  const edit = (
    <Permitted to="top-ups:write">
      <Button onClick={() => setEditing(true)}>Edit</Button>
    </Permitted>
  );
  return (
    <Section title="Billing details" actions={edit}>
      <Card data-unsized={query.isPending || undefined} className="flex-1 p-5">
        {!data && error ? (
          <ErrorState query={query} />
        ) : (
          <dl className="grid grid-cols-2 gap-x-6 gap-y-4">
            {Object.entries(facts).map(([label, value]) => (
              <Fact key={label} label={label}>
                {data ? value || <Faint>Not set</Faint> : <Skeleton />}
              </Fact>
            ))}
          </dl>
        )}
      </Card>
      {editing && data && <DetailsDialog details={data} onClose={() => setEditing(false)} />}
    </Section>
  );
}
