/** Every way in which the gateway turns a call down, by its stable code. */
export const REFUSAL_STATUS = {
  invalid_request: 400,
  unpriced_feature: 400,
  untranslatable: 400,
  invalid_api_key: 401,
  expired_api_key: 401,
  invalid_token: 401,
  expired_token: 401,
  unknown_tenant: 401,
  insufficient_credit: 402,
  budget_exceeded: 402,
  tenant_suspended: 403,
  out_of_scope: 403,
  model_not_in_plan: 403,
  model_not_priced: 403,
  no_allowed_route: 403,
  hosted_tool_not_allowed: 403,
  model_not_found: 404,
  object_not_found: 404,
  unknown_path: 404,
  body_too_large: 413,
  exceeds_limit: 413,
  rate_limit_exceeded: 429,
  concurrency_limit_exceeded: 429,
  credit_held: 429,
  capacity_exceeded: 429,
  too_many_waiting: 429,
  internal_error: 500,
  unavailable: 503,
} as const;

export type RefusalCode = keyof typeof REFUSAL_STATUS;

interface RefusalDetails {
  /** The request field or the limit at fault. */
  param?: string;
  /** Present when trying again can help. */
  retryAfterMs?: number;
}

/** Thrown to end a call before dispatch. Not an Error: a flood of refusals must not pay for stack traces. */
export class Refusal {
  constructor(
    readonly code: RefusalCode,
    readonly message: string,
    readonly details: RefusalDetails = {},
  ) {}
}

/** Of a credential that is turned away, though it is known whose it is. */
export class OwnedRefusal extends Refusal {
  constructor(
    { code, message }: Refusal,
    readonly owner: { tenantId: string; keyId?: string },
  ) {
    super(code, message);
  }
}
