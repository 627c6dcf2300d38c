import { readSettings } from "./settings";
import { singleton } from "./singleton";

/** For the stores' connections, logs and the dashboard's files. */
const SPARE_FILES = 200;
/** A call has two connections, its client's and its provider's. What is left is for clients that are refused. */
const CALLS_PER_FILE = 0.49;
const CALLS_PER_CONNECTION = 0.97;

interface OpenLimits {
  calls: number;
  connections: number;
}

/** Lowers the limits until calls are shed before connections run out, and connections before files do. */
export function fitToFiles(wanted: OpenLimits, openFiles: number): OpenLimits {
  const files = Math.max(openFiles / 2, openFiles - SPARE_FILES);
  const calls = Math.floor(
    Math.min(wanted.calls, files * CALLS_PER_FILE, wanted.connections * CALLS_PER_CONNECTION),
  );
  return { calls, connections: Math.floor(Math.min(wanted.connections, files - calls)) };
}

function mostOpenFiles(): number {
  // Or else the report looks up the name of every socket's peer.
  const report = Object.assign(process.report, { excludeNetwork: true }).getReport();
  const { userLimits } = report as { userLimits?: { open_files: { soft: number | "unlimited" } } };
  return Number(userLimits?.open_files.soft) || Infinity;
}

/** How many calls and clients' connections this process keeps open at most. It is asked before `settings` are fixed. */
export const openLimits = singleton("openLimits", (): OpenLimits => {
  const { SLUICE_MAX_OPEN_CALLS: calls, SLUICE_MAX_CONNECTIONS: connections } = readSettings();
  return fitToFiles({ calls, connections }, mostOpenFiles());
});
