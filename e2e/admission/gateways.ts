import { afterAll, afterEach, beforeAll } from "vitest";
import { startStack, type Stack } from "@/e2e/support/stack";
import { expectBooksOk, startProvider, type Provider } from "./support";

export let stack: Stack, provider: Provider, urls: string[];

/** Three gateways and two workers for the file's tests, whose books must agree after each. */
export function onThreeGateways() {
  beforeAll(async () => {
    [stack, provider] = await Promise.all([startStack(), startProvider()]);
    const others = await Promise.all([
      stack.addProcess({ roles: ["gateway", "worker"] }),
      stack.addProcess({ roles: ["gateway"] }),
    ]);
    urls = [stack, ...others].map(({ url }) => url);
  });
  afterEach(async () => {
    provider.release();
    await expectBooksOk(stack);
  });
  afterAll(async () => {
    provider.close();
    await stack.stop();
  });
}
