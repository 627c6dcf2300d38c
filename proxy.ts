import { type NextRequest, NextResponse } from "next/server";
import { NONCE_HEADER, PATH_HEADER } from "@/app/page-request";
import { isCrossSiteChange } from "@/lib/api/cross-site";

function policy(nonce: string): string {
  // React evaluates code in development, to rebuild the server's stack traces.
  const development = process.env.NODE_ENV === "development" ? " 'unsafe-eval'" : "";
  return [
    "default-src 'self'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'${development}`,
    // Menus, toasts and charts place themselves with inline styles.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "object-src 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Runs before every page and server action. */
export function proxy(request: NextRequest): NextResponse {
  if (isCrossSiteChange(request)) {
    return new NextResponse("A page on another site cannot send forms here.", { status: 403 });
  }
  const nonce = btoa(crypto.randomUUID());
  const csp = { "content-security-policy": policy(nonce) };
  const headers = new Headers(request.headers);
  // Next finds the nonce for its own scripts in the request's copy of the policy.
  const told = { ...csp, [NONCE_HEADER]: nonce, [PATH_HEADER]: request.nextUrl.pathname };
  for (const [name, value] of Object.entries(told)) headers.set(name, value);
  return NextResponse.next({ request: { headers }, headers: csp });
}

// Next copies the body of each request that comes through here, so calls and uploads stay out.
export const config = { matcher: "/((?!v1/|v1beta/|upload/|api/v1/|api/auth/|_next/).*)" };
