import { CreditCard, PowerOff } from "lucide-react";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { Permitted } from "@/components/access/principal";
import { api } from "@/components/data/api";
import { useMoney } from "@/components/format/use-money";
import { formatDate } from "@/components/format/times";
import { capitalise } from "@/components/format/words";
import { AmountField, typedDollars } from "@/components/forms/amount-field";
import { ConfirmDialog, FormDialog } from "@/components/forms/form-dialog";
import { useTenantId } from "@/components/tenants/use-tenant-id";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Section } from "@/components/ui/card";
import { Fact, Facts } from "@/components/ui/facts";
import { FieldRow } from "@/components/ui/field";
import { Menu } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import { Pending } from "@/components/ui/states";
import { useDialog } from "@/components/ui/use-dialog";
import { automaticInput, type TopUpOptions } from "@/lib/contracts/top-ups";
import { formatPrice } from "@/lib/core/currencies";
import { PackChoice } from "./pack-choice";
import { useTopUpOptions } from "./use-options";

function AutomaticDialog({
  packs,
  card,
  automatic,
  onClose,
}: TopUpOptions & { onClose: () => void }): ReactNode {
  const tenant = useTenantId();
  const money = useMoney();
  const defaultValues = {
    pack: (packs.find(({ id }) => id === automatic?.pack) ?? packs[0])?.id,
    threshold: automatic ? money.toTyped(automatic.threshold) : "",
    monthlyCap: automatic ? money.toTyped(automatic.monthlyCap) : "",
  };
  return (
    <FormDialog
      title="Automatic top-up"
      description={`You allow us to charge the card ending in ${card?.last4} for this pack whenever the balance is low, until you turn this off.`}
      submitLabel={automatic?.paused ? "Resume" : automatic ? "Save changes" : "Turn on"}
      done="Automatic top-up is on"
      form={useForm({ defaultValues })}
      save={({ pack, threshold, monthlyCap }) =>
        api.putAutomaticTopUp({
          params: { tenant },
          body: automaticInput.parse({
            pack,
            threshold: typedDollars(money, "threshold", threshold),
            monthlyCap: typedDollars(money, "monthlyCap", monthlyCap),
          }),
        })
      }
      onClose={onClose}
    >
      <PackChoice packs={packs} />
      <FieldRow>
        <AmountField name="threshold" label="When the balance is below" />
        <AmountField name="monthlyCap" label="Most credit in a month" />
      </FieldRow>
    </FormDialog>
  );
}

function Summary({ packs, card, automatic }: TopUpOptions): ReactNode {
  const money = useMoney();
  if (!card) {
    return (
      <p className="text-muted">
        {packs.length > 0
          ? "Have credit bought for you before the balance runs out. To begin, save your card with your next top-up."
          : "This needs a saved card, and cards are not taken here. Finance approves each top-up."}
      </p>
    );
  }
  const pack = packs.find(({ id }) => id === automatic?.pack);
  const stopped = automatic?.paused || automatic?.cappedUntil || packs.length === 0;
  return (
    <>
      {automatic?.paused && <Notice tone="warn">{automatic.paused}</Notice>}
      {automatic?.cappedUntil && (
        <Notice tone="warn">The monthly cap is reached, until {formatDate(automatic.cappedUntil)}.</Notice>
      )}
      <Facts>
        <Fact label="Status">
          {automatic ? (
            <Badge tone={stopped ? "warn" : "good"}>{stopped ? "Paused" : "On"}</Badge>
          ) : (
            <Badge>Off</Badge>
          )}
        </Fact>
        <Fact label="Card">{`${capitalise(card.brand)} ···· ${card.last4}`}</Fact>
        <Fact label="Card expires">{`${card.expMonth}/${card.expYear}`}</Fact>
        {automatic && (
          <>
            <Fact label="Buys">
              {pack
                ? `${money.exact(pack.credit)} for ${formatPrice(pack.price, pack.currency)}`
                : "Not on sale"}
            </Fact>
            <Fact label="When below">{money.exact(automatic.threshold)}</Fact>
            <Fact label="This month">
              {money.exact(automatic.boughtThisMonth)} of {money.exact(automatic.monthlyCap)}
            </Fact>
          </>
        )}
      </Facts>
    </>
  );
}

export function AutomaticSection(): ReactNode {
  const query = useTopUpOptions(true);
  const { data: options } = query;
  const { packs = [], card, automatic } = options ?? {};
  const params = { tenant: useTenantId() };
  const [dialog, opener] = useDialog();
  const turnOff = opener(ConfirmDialog, {
    title: "Turn automatic top-up off?",
    description: "Calls are refused once the credit runs out. The card stays saved.",
    submitLabel: "Turn off",
    save: () => api.deleteAutomaticTopUp({ params }),
  });
  const remove = opener(ConfirmDialog, {
    title: "Remove the card?",
    description: "This also turns automatic top-up off.",
    submitLabel: "Remove card",
    save: () => api.deleteCard({ params }),
  });
  const actions = options && card && (
    <Permitted to="top-ups:write">
      <div className="flex items-center gap-2">
        {packs.length > 0 && (
          <Button onClick={opener(AutomaticDialog, options)}>
            {automatic?.paused ? "Resume" : automatic ? "Change" : "Set up"}
          </Button>
        )}
        <Menu
          outlined
          label="More for automatic top-up"
          actions={[
            Boolean(automatic) && { label: "Turn off", icon: PowerOff, onSelect: turnOff },
            { label: "Remove card", icon: CreditCard, danger: true, onSelect: remove },
          ]}
        />
      </div>
    </Permitted>
  );
  return (
    <Section title="Automatic top-up" actions={actions}>
      <Card data-unsized={query.isPending || undefined} className="flex flex-1 flex-col gap-4 p-5">
        {options ? <Summary {...options} /> : <Pending bare query={query} className="h-10" />}
      </Card>
      {dialog}
    </Section>
  );
}
