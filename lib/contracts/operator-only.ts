import { z } from "zod";

// By definition, which the copy that `describe` makes shares with its original.
const marked = new WeakSet<z.core.$ZodTypeDef>();

/** A field that tenants never get: our cost, our margin, our accounts at providers. */
export function operatorOnly<T extends z.ZodType>(field: T): z.ZodOptional<T> {
  const optional = field.optional().meta({ "x-operator-only": true });
  marked.add(optional._zod.def);
  return optional;
}

export function isOperatorOnly(field: z.core.$ZodType): boolean {
  return marked.has(field._zod.def);
}

/** `value`, which `schema` has parsed, as a tenant may see it. */
export function tenantsView(schema: z.core.$ZodType, value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    return tenantsView(schema.unwrap(), value);
  }
  if (schema instanceof z.ZodArray)
    return (value as unknown[]).map((item) => tenantsView(schema.element, item));
  if (schema instanceof z.ZodUnion)
    return schema.options.reduce<unknown>((rest, shape) => tenantsView(shape, rest), value);
  if (!(schema instanceof z.ZodObject || schema instanceof z.ZodRecord)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, part]) => {
      const field: z.core.$ZodType | undefined =
        schema instanceof z.ZodRecord ? schema.valueType : schema.shape[name];
      if (!field) return [[name, part]];
      return isOperatorOnly(field) ? [] : [[name, tenantsView(field, part)]];
    }),
  );
}
