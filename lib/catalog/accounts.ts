import type { Protocol, ProviderOptions } from "@/lib/contracts/documents";
import { patched, requiredAtCreation } from "@/lib/contracts/patch";
import type { ProviderInput } from "@/lib/contracts/providers";
import { invalidField } from "@/lib/core/errors";
import type { ProviderLimits } from "@/lib/core/limits";
import { isEmptyCredential, sealCredential } from "@/lib/stores/encryption";
import type { Provider as ProviderRow } from "@/lib/stores/generated/client";

/** What the operator's providers and tenants' own have in common. */
export interface AccountFields {
  protocol: Protocol;
  baseUrl: string;
  credential: string;
  region: string | null;
  limits: ProviderLimits;
  options: Partial<ProviderOptions>;
}

type AccountRow = Pick<ProviderRow, keyof AccountFields>;

/** Whoever may edit a provider must not be able to send its stored key to a server of their own. */
function keptCredential(current: AccountRow, baseUrl: string): string {
  if (new URL(baseUrl).origin === new URL(current.baseUrl).origin || isEmptyCredential(current.credential)) {
    return current.credential;
  }
  throw invalidField("apiKey", "must be sent again when baseUrl moves to another origin");
}

/** As a PUT of `input` leaves them. */
export function accountAfter(id: string, current: AccountRow | null, input: ProviderInput): AccountFields {
  const protocol = requiredAtCreation("protocol", input.protocol ?? current?.protocol) as Protocol;
  const baseUrl = requiredAtCreation("baseUrl", input.baseUrl ?? current?.baseUrl).replace(/\/+$/, "");
  const keepsKey = current !== null && input.apiKey === undefined;
  return {
    protocol,
    baseUrl,
    credential: keepsKey ? keptCredential(current, baseUrl) : sealCredential(id, input.apiKey ?? ""),
    region: input.region === undefined ? (current?.region ?? null) : input.region,
    limits: patched<ProviderLimits>(current?.limits, input.limits),
    options: patched<ProviderOptions>(current?.options, input.options),
  };
}
