import { z } from "zod";
import type { Permission } from "./permissions";

// By definition, which the copy that `describe` makes shares with its original.
const marked = new WeakSet<z.core.$ZodTypeDef>();
const needs = new WeakMap<z.core.$ZodTypeDef, Permission>();

/** A field that tenants never get: our cost, our margin, our accounts at providers. */
export function operatorOnly<T extends z.ZodType>(field: T): z.ZodOptional<T> {
  const optional = field.optional().meta({ "x-operator-only": true });
  marked.add(optional._zod.def);
  return optional;
}

/**
 * A field that belongs to another section of the portal than its route, and that tenants get only with `permission`.
 * Its type stays as it is, for the console. Pass an optional field where the portal reads it.
 */
export function onlyWith<T extends z.ZodType>(permission: Permission, field: T): T {
  const optional: z.ZodType = field.optional().meta({ "x-permission": permission });
  needs.set(optional._zod.def, permission);
  return optional as T;
}

export function isOperatorOnly(field: z.core.$ZodType): boolean {
  return marked.has(field._zod.def);
}

/** `value`, which `schema` has parsed, as a tenant may see it. */
export function tenantsView(
  schema: z.core.$ZodType,
  value: unknown,
  may: (permission: Permission) => boolean,
): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) {
    return tenantsView(schema.unwrap(), value, may);
  }
  if (schema instanceof z.ZodArray)
    return (value as unknown[]).map((item) => tenantsView(schema.element, item, may));
  if (schema instanceof z.ZodUnion)
    return schema.options.reduce<unknown>((rest, shape) => tenantsView(shape, rest, may), value);
  if (!(schema instanceof z.ZodObject || schema instanceof z.ZodRecord)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, part]) => {
      const field: z.core.$ZodType | undefined =
        schema instanceof z.ZodRecord ? schema.valueType : schema.shape[name];
      if (!field) return [[name, part]];
      const needed = needs.get(field._zod.def);
      return isOperatorOnly(field) || (needed && !may(needed)) ? [] : [[name, tenantsView(field, part, may)]];
    }),
  );
}
