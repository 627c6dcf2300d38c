import NextAuth, { CredentialsSignin, type NextAuthConfig } from "next-auth";
import Credentials from "next-auth/providers/credentials";
import { cookies, headers } from "next/headers";
import type { Principal } from "@/lib/contracts/permissions";
import { setupInput } from "@/lib/contracts/setup";
import type { ErrorCode } from "@/lib/core/errors";
import { log } from "@/lib/core/log";
import { DAY_MS, SECOND_MS } from "@/lib/core/time";
import { deriveKey } from "@/lib/stores/encryption";
import { newDeviceToken, throttled } from "./throttle";
import { principalOfUser, userIdFor } from "./users";

const DAY_SECONDS = DAY_MS / SECOND_MS;
const DEVICE_COOKIE = "sluice.device";

/** `signIn` throws this, or a plain CredentialsSignin for a wrong address or password. */
class TooManyAttempts extends CredentialsSignin {
  override code: ErrorCode = "too_many_attempts";
}

async function checkCredentials(
  credentials: Partial<Record<string, unknown>>,
): Promise<{ id: string } | null> {
  const email = setupInput.shape.email.safeParse(credentials.email).data;
  const { password } = credentials;
  if (!email || typeof password !== "string") return null;
  const jar = await cookies();
  const id = await throttled(email, jar.get(DEVICE_COOKIE)?.value, () => userIdFor(email, password));
  if (id === "throttled") throw new TooManyAttempts();
  if (id === null) return null;
  jar.set(DEVICE_COOKIE, newDeviceToken(email), {
    httpOnly: true,
    sameSite: "strict",
    secure: (await headers()).get("x-forwarded-proto") === "https",
    maxAge: 365 * DAY_SECONDS,
  });
  return { id };
}

/** Made for each request, since the secret is not known when Next builds. */
function config(): NextAuthConfig {
  return {
    secret: deriveKey("sessions").toString("base64url"),
    trustHost: true,
    session: { strategy: "jwt", maxAge: 7 * DAY_SECONDS },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    providers: [Credentials({ credentials: { email: {}, password: {} }, authorize: checkCredentials })],
    callbacks: { session: ({ session, token }) => ({ expires: session.expires, user: { id: token.sub } }) },
    logger: { error: (error) => log.warn({ cause: error.message }, "A sign-in or session was refused") },
  };
}

export const { handlers, auth, signIn, signOut } = NextAuth(config);

/** Looked up on each request, so that removing a user or changing a role binds the next one. */
export async function currentPrincipal(): Promise<Principal | null> {
  const id = (await auth())?.user?.id;
  return id ? principalOfUser(id) : null;
}
