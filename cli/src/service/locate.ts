import { existsSync, readFileSync } from "node:fs";
import { type Paths, resolvePaths, shortHash } from "@agentd/protocol";
import { shellQuote } from "../render/words.ts";
import { launchd } from "./launchd.ts";
import type { ServiceManager } from "./manager.ts";
import { systemd } from "./systemd.ts";

/** The service of this daemon home, installed or not. */
export interface Service {
  manager: ServiceManager;
  name: string;
  file: string;
  paths: Paths;
  /** The file's content, if it is there. */
  installed?: string;
}

export function locateService(): Service {
  const manager = process.platform === "darwin" ? launchd : systemd;
  const paths = resolvePaths();
  const name = process.env.AGENTD_HOME ? `agentd-${shortHash(paths.state)}` : "agentd";
  const file = manager.fileOf(name, process.env);
  return { manager, name, file, paths, installed: existsSync(file) ? readFileSync(file, "utf8") : undefined };
}

/** Whether the service's file holds each of these values. */
export function mentions({ manager, installed }: Service, values: string[]): boolean {
  return values.every((value) => installed?.includes(manager.escape(value)));
}

/**
 * Starts the daemon through its service, unless the manager is out of reach or the service is another installation's:
 * that one would start old code, or files that are gone.
 */
export function throughService(direct: string[]): string[] {
  const service = locateService();
  if (!mentions(service, [...direct, service.paths.socket])) return direct;
  const { manager, name } = service;
  const start = manager.start(name).map(shellQuote).join(" ");
  return ["/bin/sh", "-c", `${start} 2>/dev/null || exec "$@"`, "sh", ...direct];
}
