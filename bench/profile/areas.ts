import { readFileSync } from "node:fs";
import type { Profiler, Runtime } from "node:inspector";
import { fileURLToPath } from "node:url";

/** A sample belongs to the first of these that its innermost known frame matches. */
const AREAS = {
  "HTTP and sockets":
    /node_modules\/undici|^node:_http|lib\/gateway\/mounts|lib\/runtime\/(server|connections)/,
  "Reading requests and answers": /lib\/protocols/,
  "Talking to Redis": /lib\/admission\/(?!journal)|node_modules\/ioredis/,
  "Quoting, pricing, dispatch": /lib\/(gateway|pricing)/,
  "Booking and other jobs": /lib\/(?!core)|node_modules/,
};
const COLLECTING = "Garbage collection";
const REST = "Node's loop and streams";

export const AREA_NAMES = [...Object.keys(AREAS), COLLECTING, REST];

const bundles = new Map<string, string[]>();

/** The bundler heads each module's code with a comment that names its source. */
function sourceOf({ url, lineNumber }: Runtime.CallFrame): string {
  if (!url.includes("/dist/runtime/")) return url;
  if (!bundles.has(url)) {
    let source = "";
    const lines = readFileSync(fileURLToPath(url), "utf8").split("\n");
    bundles.set(
      url,
      lines.map((line) => (source = /^\/\/ (lib\/\S+)$/.exec(line)?.[1] ?? source)),
    );
  }
  return bundles.get(url)![lineNumber]!;
}

function areaOf(frame: Runtime.CallFrame): string | undefined {
  if (frame.functionName === "(garbage collector)") return COLLECTING;
  const source = sourceOf(frame);
  return Object.entries(AREAS).find(([, sources]) => sources.test(source))?.[0];
}

/** The share of the busy samples that each area took, in the order of AREA_NAMES. */
export function sharesIn({ nodes }: Profiler.Profile): number[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const hits = AREA_NAMES.map(() => 0);
  function count({ callFrame, hitCount = 0, children = [] }: Profiler.ProfileNode, outer: string): void {
    if (callFrame.functionName === "(idle)") return;
    const area = areaOf(callFrame) ?? outer;
    hits[AREA_NAMES.indexOf(area)]! += hitCount;
    for (const id of children) count(byId.get(id)!, area);
  }
  count(nodes[0]!, REST);
  const total = hits.reduce((sum, each) => sum + each);
  return hits.map((each) => each / total);
}
