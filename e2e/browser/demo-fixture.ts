import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { browserAt } from "@/e2e/support/people";
import { launch, readyUrl } from "@/e2e/support/process";
import { request } from "@/e2e/support/stack";
import type { Role } from "@/lib/contracts/permissions";
import { watched } from "./fixtures";

interface Demo {
  url: string;
  /** The management API, as an admin. `path` is "/tenants/acme-anvils". Returns the body, or throws. */
  ok(method: string, path: string, body?: unknown): Promise<Awaited<ReturnType<typeof request>>["body"]>;
  /** For `context.addCookies`. Each role signs in once. */
  cookiesOf(role: Role): Promise<{ name: string; value: string; url: string }[]>;
}

function demoAt(url: string, password: string, token: string): Demo {
  const sessions = new Map<Role, ReturnType<Demo["cookiesOf"]>>();
  async function signIn(role: Role) {
    const { signIn, cookies } = browserAt(url);
    const outcome = await signIn(`${role}@example.com`, password);
    if (outcome !== "ok") throw new Error(`Signing in as ${role} ended with ${outcome}`);
    return [...cookies].map(([name, pair]) => ({ name, value: pair.slice(name.length + 1), url }));
  }
  return {
    url,
    async ok(method, path, body) {
      const answer = await request(`${url}/api/v1${path}`, method, body, {
        authorization: `Bearer ${token}`,
      });
      if (answer.status >= 300)
        throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
      return answer.body;
    },
    cookiesOf: (role) => sessions.get(role) ?? sessions.set(role, signIn(role)).get(role)!,
  };
}

/**
 * One small demo without live traffic, for the specs that playwright.config.ts names. One that added a worker fixture of
 * its own would start another. `pageAs(role)` gives the test's page, now signed in with that role; the tenant
 * roles are those of acme-anvils.
 */
export const test = watched.extend<{ pageAs: (role: Role) => Promise<Page> }, { demo: Demo }>({
  demo: [
    async ({}, use) => {
      const folder = mkdtempSync(join(tmpdir(), "sluice-demo-"));
      const options = ["--port", "0", "--size", "small", "--no-traffic", "--dir", folder];
      const demo = launch(process.execPath, ["dist/runtime/cli.js", "demo", ...options], {});
      try {
        const [, password, token] = await demo.printed(/Password for all: (\S+)\s+Admin's API token: (\S+)/);
        await use(demoAt(await readyUrl(demo), password, token));
      } finally {
        await demo.kill("SIGTERM");
        rmSync(folder, { recursive: true, maxRetries: 5 });
      }
    },
    { scope: "worker", timeout: 120_000 },
  ],
  baseURL: ({ demo }, use) => use(demo.url),
  pageAs: ({ page, demo }, use) =>
    use(async (role) => {
      // The page before would go on polling, with the wrong session.
      await page.goto("about:blank");
      await page.context().clearCookies();
      await page.context().addCookies(await demo.cookiesOf(role));
      return page;
    }),
});
