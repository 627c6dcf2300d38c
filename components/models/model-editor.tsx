import { ArrowUp, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useFieldArray, useForm, useFormContext, useWatch } from "react-hook-form";
import { api, CREATE_ONLY } from "@/components/data/api";
import { useProviders } from "@/components/data/queries";
import { formatCount } from "@/components/format/numbers";
import { IdField, SelectField, TextField } from "@/components/forms/fields";
import { editorWords, FormDialog } from "@/components/forms/form-dialog";
import { routeLabel } from "@/components/sheets/classes";
import { SheetFields } from "@/components/sheets/sheet-fields";
import type { EditorProps } from "@/components/shell/catalog-page";
import { Button, IconButton } from "@/components/ui/button";
import { FieldGroup, FieldRow } from "@/components/ui/field";
import { DEFAULT_CONTEXT_WINDOW, DEFAULT_MAX_IMAGE_TOKENS } from "@/lib/contracts/documents";
import { type Model, modelInput, modelRoutes } from "@/lib/contracts/models";
import { blankRoute, modelBody, type ModelValues, modelValues } from "./model-values";

async function save(values: ModelValues, existing?: Model): Promise<Model> {
  const params = modelRoutes.putModel.params.parse(values);
  const body = modelInput.parse(modelBody(values, existing));
  return api.putModel({ params, body, headers: existing ? {} : CREATE_ONLY });
}

function RouteFields(): ReactNode {
  const { fields, append, remove, move } = useFieldArray<ModelValues, "routes">({ name: "routes" });
  const providers = useProviders();
  return (
    <FieldGroup
      title="Routes"
      hint="The lowest order is tried first, and routes of one order share the tenants by weight. Prices are what you pay per million tokens."
    >
      {fields.map((field, index) => (
        <div
          key={field.id}
          role="group"
          aria-label={`Route ${index + 1}`}
          className="relative flex flex-col gap-3 rounded-lg border bg-wash p-3"
        >
          <FieldRow>
            <IdField name={`routes.${index}.provider`} label="Provider" query={providers} />
            <TextField name={`routes.${index}.model`} label="Provider's model name" />
          </FieldRow>
          {fields.length > 1 && (
            <div className="grid grid-cols-2 gap-4">
              <TextField
                name={`routes.${index}.order`}
                label="Order"
                placeholder={`${index}, by position`}
                inputMode="numeric"
              />
              <TextField name={`routes.${index}.weight`} label="Weight" placeholder="1" inputMode="numeric" />
            </div>
          )}
          <SheetFields name={`routes.${index}.prices`} unit="price" />
          {fields.length > 1 && (
            <div className="absolute top-2 right-2 flex">
              <IconButton label="Move up" disabled={index === 0} onClick={() => move(index, index - 1)}>
                <ArrowUp />
              </IconButton>
              <IconButton label="Remove route" onClick={() => remove(index)}>
                <Trash2 />
              </IconButton>
            </div>
          )}
        </div>
      ))}
      <Button className="self-start" onClick={() => append(blankRoute())}>
        <Plus /> Add route
      </Button>
    </FieldGroup>
  );
}

function RateFields({ follow }: { follow: Model["ratesFollow"] }): ReactNode {
  const { control } = useFormContext<ModelValues>();
  const [source, first] = useWatch({ control, name: ["ratesSource", "routes.0"] });
  const followsFirst = source !== "first" && follow && routeLabel(follow) === routeLabel(first);
  return (
    <FieldGroup title="Rates" hint="What tenants pay per million tokens, before their plan's markup.">
      <SelectField
        name="ratesSource"
        label="Source"
        hint="Adding or reordering routes never changes the rates."
      >
        {follow && <option value="same">Follow the prices of {routeLabel(follow)}</option>}
        {!followsFirst && <option value="first">Follow the prices of the first route</option>}
        <option value="hand">Set by hand</option>
      </SelectField>
      {source === "hand" && <SheetFields name="rates" unit="rate" />}
    </FieldGroup>
  );
}

export function ModelEditor({ existing, onClose }: EditorProps<Model>): ReactNode {
  return (
    <FormDialog
      wide
      {...editorWords("model", existing?.id)}
      description="New prices and rates apply to calls that begin after you save."
      form={useForm({ defaultValues: modelValues(existing) })}
      save={(values) => save(values, existing)}
      onClose={onClose}
    >
      {!existing && (
        <TextField
          name="model"
          label="ID"
          placeholder="smart"
          hint="The name that tenants send as the model."
        />
      )}
      <FieldRow columns={3}>
        <TextField
          name="maxOutputTokens"
          label="Most output tokens"
          inputMode="numeric"
          hint="For calls that state no cap."
        />
        <TextField
          name="contextWindow"
          label="Context window"
          inputMode="numeric"
          placeholder={formatCount(DEFAULT_CONTEXT_WINDOW)}
          hint="Optional. Tightens holds."
        />
        <TextField
          name="maxImageTokens"
          label="Most tokens per image"
          inputMode="numeric"
          placeholder={formatCount(DEFAULT_MAX_IMAGE_TOKENS)}
          hint="Optional. Tightens holds."
        />
      </FieldRow>
      <RouteFields />
      <RateFields follow={existing?.ratesFollow ?? null} />
    </FormDialog>
  );
}
