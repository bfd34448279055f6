import { execFile } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { agentctl, createInstance } from "../../support/instance.ts";
import { scriptedAcpAgent } from "../../support/scripted-acp.ts";

export const run = promisify(execFile);

/** A program's path on the machine. An instance's own PATH has almost nothing on it. */
export function installed(program) {
  const path = process.env.PATH.split(":")
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (!path) throw new Error(`These tests need ${program} on the PATH. .ci/run shows how to install it.`);
  return path;
}

/** An instance with `agentctl` on its PATH, as an editor needs. */
export function editorInstance(options = {}) {
  const instance = createInstance({ agents: [scriptedAcpAgent()], ...options });
  symlinkSync(agentctl, join(instance.bin, "agentctl"));
  return instance;
}
