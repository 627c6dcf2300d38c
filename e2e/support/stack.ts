import { randomBytes } from "node:crypto";
import { freePort } from "@/lib/runtime/stores/store-process";
import { launch, readyUrl, type Env, type TestProcess } from "./process";
import { startStores } from "./stores";
import { until } from "./until";

export type Stack = Awaited<ReturnType<typeof startStack>>;
export type SluiceProcess = TestProcess & { url: string };
type Role = "gateway" | "dashboard" | "worker";

interface ProcessOptions {
  /** All three unless given. */
  roles?: Role[];
  env?: Env;
}

/** Sends JSON, or a string as it is. A header given as undefined is left out. */
export async function request(url: string, method: string, body?: unknown, headers: Env = {}) {
  const sent = new Headers(body === undefined ? {} : { "content-type": "application/json" });
  for (const [name, value] of Object.entries(headers)) {
    if (value === undefined) sent.delete(name);
    else sent.set(name, value);
  }
  const response = await fetch(url, {
    method,
    headers: sent,
    body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
    redirect: "manual",
  });
  const text = await response.text();
  const isJson = text !== "" && response.headers.get("content-type")?.match(/json\b/);
  return {
    status: response.status,
    headers: response.headers,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}

/**
 * Fresh stores and a real `sluice start` on them, ready for calls. `options.env` goes to every process of
 * the stack, `options.roles` to the first alone.
 */
export async function startStack(options: ProcessOptions & { cuttable?: boolean } = {}) {
  const { stop: stopStores, ...stores } = await startStores(options);
  const adminToken = randomBytes(24).toString("hex");
  const env = { ...stores.env, SLUICE_ADMIN_TOKEN: adminToken, PORT: "0", ...options.env };
  const processes: TestProcess[] = [];

  function node(args: string[], extra?: Env) {
    const launched = launch(process.execPath, args, { ...env, ...extra });
    processes.push(launched);
    return launched;
  }

  /** Does not wait, so that a test can watch a start fail. */
  function launchProcess({ roles, env }: ProcessOptions = {}) {
    return node(["dist/runtime/cli.js", "start", ...(roles ? ["--roles", roles.join(",")] : [])], env);
  }

  async function addProcess(options?: ProcessOptions): Promise<SluiceProcess> {
    const launched = launchProcess(options);
    return { ...launched, url: await readyUrl(launched) };
  }

  async function stop() {
    await Promise.all(processes.map((each) => each.kill()));
    await stopStores();
  }

  const main = await addProcess({ roles: options.roles }).catch(async (error) => {
    await stop();
    throw error;
  });

  /** The management API of the first process, as an admin. `path` is "/tenants/acme" or "/api/v1/tenants/acme". */
  function api(method: string, path: string, body?: unknown, headers: Env = {}) {
    const url = main.url + (path.startsWith("/api/") ? path : `/api/v1${path}`);
    return request(url, method, body, { authorization: `Bearer ${adminToken}`, ...headers });
  }

  return {
    ...stores,
    env,
    main,
    url: main.url,
    adminToken,
    /** The one-time link and the starter's key, from the banner. */
    setupUrl: /\S+\/setup\?token=\S+/.exec(main.output())?.[0] as string,
    starterKey: /Bearer ([^']+)'/.exec(main.output())?.[1] as string,
    api,
    /** As `api`, for steps that must succeed: returns the body, or throws. */
    async ok(...args: Parameters<typeof api>) {
      const { status, body, text } = await api(...args);
      if (status >= 300) throw new Error(`${args[0]} ${args[1]} answered ${status}: ${text}`);
      return body;
    },
    addProcess,
    launchProcess,
    /** `next start` on the same stores, which serves calls through app/v1. */
    async addNextMount(extra?: Env): Promise<SluiceProcess> {
      const port = String(await freePort());
      const url = `http://127.0.0.1:${port}`;
      const launched = node(
        ["node_modules/next/dist/bin/next", "start", "-H", "127.0.0.1", "-p", port],
        extra,
      );
      await launched.printed(/Ready in/);
      const authorization = "Bearer sk-sluice-probe";
      await until(
        async () => (await request(`${url}/v1/models`, "GET", undefined, { authorization })).status === 401,
      );
      return { ...launched, url };
    },
    /** Waits until a process serves calls again, as after a restart of Redis. */
    untilReady: (target: SluiceProcess = main) =>
      until(async () => (await request(`${target.url}/readyz`, "GET")).status === 200),
    /** What all of the stack's processes have printed. */
    output: () => processes.map((each) => each.output()).join(""),
    stop,
  };
}
