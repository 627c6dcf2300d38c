"use client";

import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useMoney } from "@/components/format/use-money";
import { AmountField, typedDollars } from "@/components/forms/amount-field";
import { CheckboxField, TextField } from "@/components/forms/fields";
import { FormDialog } from "@/components/forms/form-dialog";
import { useIdempotencyKey } from "@/components/forms/use-idempotency-key";
import { textOrNull } from "@/components/forms/values";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ErrorState } from "@/components/ui/states";
import { requestInput, type TopUpOptions } from "@/lib/contracts/top-ups";
import { PackChoice } from "./pack-choice";
import { useTopUpOptions } from "./use-options";

interface DialogProps {
  onClose: () => void;
}

function CheckoutDialog({ packs, card, onClose }: TopUpOptions & DialogProps): ReactNode {
  const tenant = useTenantId();
  const key = useIdempotencyKey()["idempotency-key"];
  return (
    <FormDialog
      title="Top up"
      description="You pay on Stripe's page, and get an invoice."
      submitLabel="Continue to payment"
      form={useForm({ defaultValues: { pack: packs[0]!.id, saveCard: false } })}
      save={async (body) => {
        const headers = { "idempotency-key": `${key} ${body.pack} ${body.saveCard}` };
        const { id } = await api.orderTopUp({ params: { tenant }, headers, body });
        return api.getCheckoutLink({ params: { tenant, topUp: id } });
      }}
      onSaved={({ url }) => location.assign(url)}
      onClose={onClose}
    >
      <PackChoice packs={packs} />
      <CheckboxField
        name="saveCard"
        label="Save the card for automatic top-ups"
        hint={
          card ? `It replaces the card ending in ${card.last4}.` : "It is charged only once you turn them on."
        }
      />
    </FormDialog>
  );
}

function RequestDialog({ onClose }: DialogProps): ReactNode {
  const money = useMoney();
  const tenant = useTenantId();
  const headers = useIdempotencyKey();
  return (
    <FormDialog
      title="Request a top-up"
      description="The credit is added once finance has approved it."
      submitLabel="Send request"
      done="Requested the top-up"
      form={useForm({ defaultValues: { amount: "", note: "" } })}
      save={({ amount, note }) =>
        api.requestTopUp({
          params: { tenant },
          headers,
          body: requestInput.parse({ amount: typedDollars(money, "amount", amount), note: textOrNull(note) }),
        })
      }
      onClose={onClose}
    >
      <AmountField name="amount" label="Amount" />
      <TextField name="note" label="Note" placeholder="Optional, such as a purchase order" />
    </FormDialog>
  );
}

function PermittedButton(): ReactNode {
  const query = useTopUpOptions();
  const { data, error } = query;
  const [open, setOpen] = useState(false);
  const onClose = (): void => setOpen(false);
  return (
    <>
      <Button variant="primary" busy={open && !data && !error} onClick={() => setOpen(true)}>
        <Plus /> Top up
      </Button>
      {open &&
        data &&
        (data.packs.length > 0 ? (
          <CheckoutDialog {...data} onClose={onClose} />
        ) : (
          <RequestDialog onClose={onClose} />
        ))}
      {open && !data && error && (
        <Dialog title="Top up" description="Add credit to the balance." onClose={onClose}>
          <ErrorState query={query} />
        </Dialog>
      )}
    </>
  );
}

/** Buys or requests credit for the tenant whose page this is. A role that may not sees nothing. */
export function TopUpButton(): ReactNode {
  return (
    <Permitted to="top-ups:write">
      <PermittedButton />
    </Permitted>
  );
}
