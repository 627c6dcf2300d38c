import NextAuth, { CredentialsSignin, type NextAuthConfig } from "next-auth";
import type { Provider } from "next-auth/providers";
import Credentials from "next-auth/providers/credentials";
import { cookies, headers } from "next/headers";
import type { NextRequest } from "next/server";
import type { Principal } from "@/lib/contracts/permissions";
import { email as address } from "@/lib/contracts/setup";
import type { ErrorCode } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { publicUrl } from "@/lib/core/public-url";
import { settings } from "@/lib/core/settings";
import { DAY_MS, SECOND_MS } from "@/lib/core/time";
import { deriveKey } from "@/lib/stores/encryption";
import { asViewed } from "./people/portal-views";
import { sign, verify } from "./people/signatures";
import { endSession, liveSession, SESSION_MS, type Entry } from "./people/sessions";
import { enterWithPassword, newDeviceToken } from "./people/sign-in";
import { enterWithSso } from "./people/sso";
import { principalOfVisit } from "./people/visits";
import { principalOfUser } from "./users";

// What next-auth takes for a user's id, and keeps in its cookie, is the id of a session's row.

const DEVICE_COOKIE = "sluice.device";
const SSO_CALLBACK = "/api/auth/callback/oidc";

/** `signIn` throws this, or a plain CredentialsSignin for a wrong address or password. */
class TooManyAttempts extends CredentialsSignin {
  override code: ErrorCode = "too_many_attempts";
}

async function rememberDevice({ userId }: Entry): Promise<void> {
  if (!userId) return;
  (await cookies()).set(DEVICE_COOKIE, newDeviceToken(userId), {
    httpOnly: true,
    sameSite: "strict",
    secure: (await headers()).get("x-forwarded-proto") === "https",
    maxAge: (365 * DAY_MS) / SECOND_MS,
  });
}

async function checkPassword(credentials: Partial<Record<string, unknown>>): Promise<{ id: string } | null> {
  const email = address.safeParse(credentials.email).data;
  const { password } = credentials;
  if (!email || typeof password !== "string") return null;
  const entry = await enterWithPassword(email, password, (await cookies()).get(DEVICE_COOKIE)?.value);
  if (entry === "throttled") throw new TooManyAttempts();
  if (entry === null) return null;
  await rememberDevice(entry);
  return { id: entry.sessionId };
}

/** Tickets never leave the server: they only carry a session from `admit` into next-auth. */
function checkTicket({ ticket }: Partial<Record<string, unknown>>): { id: string } | null {
  const id = verify("tickets", String(ticket));
  return id ? { id } : null;
}

function ssoProviders(): Provider[] {
  const { SLUICE_OIDC_ISSUER: issuer, SLUICE_OIDC_NAME: name, ...rest } = settings();
  if (!issuer) return [];
  return [
    {
      id: "oidc",
      type: "oidc",
      name,
      issuer,
      clientId: rest.SLUICE_OIDC_CLIENT_ID,
      clientSecret: rest.SLUICE_OIDC_CLIENT_SECRET,
      authorization: { params: { scope: "openid email profile", redirect_uri: publicUrl(SSO_CALLBACK) } },
      checks: ["pkce", "state", "nonce"],
      // Reads the userinfo endpoint too, since an ID token need not hold the address.
      idToken: false,
    },
  ];
}

/** Made for each request, since the secret is not known when Next builds. */
function config(): NextAuthConfig {
  return {
    secret: deriveKey("sessions").toString("base64url"),
    trustHost: true,
    session: { strategy: "jwt", maxAge: SESSION_MS / SECOND_MS },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    providers: [
      Credentials({ credentials: { email: {}, password: {} }, authorize: checkPassword }),
      Credentials({ id: "ticket", credentials: { ticket: {} }, authorize: checkTicket }),
      ...ssoProviders(),
    ],
    callbacks: {
      async signIn({ user, account, profile }) {
        if (account?.type !== "oidc") return true;
        const entry = await enterWithSso(settings().SLUICE_OIDC_ISSUER!, account.providerAccountId, profile);
        if (typeof entry === "string") return `/sign-in?error=${entry}`;
        user.id = entry.sessionId;
        return true;
      },
      session: ({ session, token }) => ({ expires: session.expires, user: { id: token.sub } }),
    },
    events: {
      async signOut(ended) {
        if ("token" in ended && ended.token?.sub) await endSession(ended.token.sub);
      },
    },
    logger: { error: (error) => log.warn({ cause: error.message }, "A sign-in or session was refused") },
  };
}

const nextAuth = NextAuth(config);
export const { signIn, signOut } = nextAuth;

/** The identity provider must be told the same callback address twice, and Next knows only its own. */
export function serveAuth(request: NextRequest): Promise<Response> {
  const { pathname, search } = request.nextUrl;
  if (request.method === "POST") return nextAuth.handlers.POST(request);
  if (pathname !== SSO_CALLBACK) return nextAuth.handlers.GET(request);
  // Not a NextRequest, which would turn 127.0.0.1 into localhost.
  return nextAuth.handlers.GET(
    new Request(publicUrl(pathname + search), { headers: request.headers }) as NextRequest,
  );
}

/** Signs this browser in to a session that a one-time link has opened. */
export async function admit(entry: Entry): Promise<void> {
  await signIn("ticket", { ticket: sign("tickets", entry.sessionId), redirect: false });
  await rememberDevice(entry);
}

export async function currentSessionId(): Promise<string | undefined> {
  return (await nextAuth.auth())?.user?.id;
}

/** Looked up on each request, so that ending a session or changing a role binds the next one. */
export async function currentPrincipal(): Promise<Principal | null> {
  const sessionId = await currentSessionId();
  if (!sessionId) return null;
  const session = await liveSession(sessionId);
  if (!session) return principalOfVisit(sessionId);
  const own = await principalOfUser(session.userId);
  return own && asViewed(own, session);
}
