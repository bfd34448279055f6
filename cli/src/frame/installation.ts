import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Result, version } from "@agentd/protocol";

/** The bundles lie side by side, and this code runs from one of them. */
export const installedFile = (name: string): string => join(__dirname, name);

export const daemonCommand = [process.execPath, installedFile("agentd.cjs")];

/** What to tell the user if the daemon was started from other files than these. */
export function staleDaemonNote(daemon: Result<"initialize">): string | undefined {
  if (daemon.version === version && daemon.build === readFileSync(installedFile("build-id"), "utf8")) return undefined;
  const order = version.localeCompare(daemon.version, "en", { numeric: true });
  const difference =
    order === 0
      ? `The daemon runs another build of ${version} than agentctl.`
      : `agentctl ${version} is ${order > 0 ? "newer" : "older"} than the running daemon (${daemon.version}).`;
  return `${difference} "agentctl daemon restart" moves it to this one; threads keep running.`;
}
