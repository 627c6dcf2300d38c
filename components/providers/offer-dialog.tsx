import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm, useFormContext, useWatch } from "react-hook-form";
import { api } from "@/components/data/api";
import { countOf } from "@/components/format/numbers";
import { formatUtcDate } from "@/components/format/times";
import { FormDialog } from "@/components/forms/form-dialog";
import { Checkbox, Input } from "@/components/ui/controls";
import type { DialogProps } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { TextField } from "@/components/forms/fields";
import type { OfferedModel, ProviderTest } from "@/lib/contracts/catalogue";
import { SluiceError } from "@/lib/core/errors";
import { OfferRow } from "./offer-row";
import { type OfferValues, offerValues, withSelection } from "./offer-values";

function OfferList({ models }: { models: OfferedModel[] }): ReactNode {
  const [search, setSearch] = useState("");
  const { setValue, control } = useFormContext<OfferValues>();
  const rows = useWatch({ control, name: "models" });
  const matches = ({ model }: OfferedModel): boolean =>
    model.toLowerCase().includes(search.trim().toLowerCase());
  const priced = models.flatMap((each, index) =>
    matches(each) && each.prices && each.usedBy.length === 0 ? index : [],
  );
  return (
    <div className="overflow-hidden rounded-lg border">
      <div className="flex items-center justify-between gap-3 bg-wash py-2 pr-2 pl-3">
        <Checkbox
          label="All with prices"
          disabled={priced.length === 0}
          checked={priced.length > 0 && priced.every((index) => rows[index]?.chosen)}
          onChange={({ target }) =>
            priced.forEach((index) =>
              setValue(`models.${index}.chosen`, target.checked, { shouldDirty: true }),
            )
          }
        />
        <Input
          type="search"
          aria-label="Filter models"
          placeholder="Filter"
          leading={<Search />}
          className="w-36 sm:w-52"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      </div>
      <ul>
        {models.map((offered, index) => {
          const chosen = Boolean(rows[index]?.chosen);
          // A chosen row always shows, so that nothing is added unseen.
          return (
            (chosen || matches(offered)) && (
              <OfferRow key={index} offered={offered} name={`models.${index}`} chosen={chosen} />
            )
          );
        })}
      </ul>
      {!models.some(matches) && <p className="border-t px-3 py-3 text-muted">No model matches the filter.</p>}
    </div>
  );
}

interface OfferDialogProps extends Pick<DialogProps, "opener" | "onClose"> {
  provider: string;
  offer: ProviderTest;
  /** Saves a provider that does not exist yet. */
  create?: () => Promise<void>;
  onBack?: () => void;
}

export function OfferDialog({ provider, offer, create, ...dialog }: OfferDialogProps): ReactNode {
  const form = useForm({ defaultValues: offerValues(offer.models) });
  const rows = useWatch({ control: form.control, name: "models" });
  const chosen = offer.models.filter((_, index) => rows[index]?.chosen);
  const models = countOf(chosen.length, "model");
  const unpriced = offer.models.filter(({ prices }) => !prices).length;

  async function save(values: OfferValues): Promise<void> {
    if (chosen.length > 0) {
      await withSelection(offer.models, values, async (body) => {
        await create?.();
        await api.addProviderModels({ params: { provider }, body });
      });
    } else if (create) await create();
    else throw new SluiceError("invalid_request", "Choose at least one model.");
  }

  return (
    <FormDialog
      wide
      {...dialog}
      title={`Models of ${provider}`}
      description={`Prices per million tokens, from the catalogue of ${formatUtcDate(offer.catalogue.date)}. Check them against your contract.`}
      submitLabel={create ? `Create with ${models}` : `Add ${chosen.length > 0 ? models : "models"}`}
      done={chosen.length > 0 ? `Added ${models}` : undefined}
      form={form}
      save={save}
    >
      <Notice tone="good">
        The test passed. The provider lists {countOf(offer.models.length, "model")}
        {unpriced > 0 && `, and the catalogue has no price for ${unpriced}`}.
      </Notice>
      {offer.models.some(({ maxOutputTokens }) => !maxOutputTokens) && (
        <TextField
          name="maxOutputTokens"
          label="Most output tokens, unless set below"
          inputMode="numeric"
          className="sm:*:[div]:w-44"
          hint="The provider does not state it, so see the vendor's docs. It caps calls that set no cap."
        />
      )}
      {offer.models.length > 0 && <OfferList models={offer.models} />}
    </FormDialog>
  );
}
