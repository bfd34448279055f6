import { resolve } from "node:path";
import { AgentdError } from "../errors.ts";
import type { Environment } from "../paths.ts";

/** One attempt to start the daemon. */
export interface Launch {
  failure?: AgentdError;
  /** It left the home to another instance, which by now should have answered and so may have been on its way out. */
  gaveWay(): boolean;
  /** Lets this process exit while the daemon runs on. */
  release(): void;
}

const longestComplaint = 4000;
const rivalGraceMs = 500;

export async function launchDaemon(command: string[], env: Environment, socket: string): Promise<Launch> {
  // Most clients find the daemon running, and should not pay for loading this.
  const { spawn } = await import("node:child_process");
  const [program = "", ...args] = command;
  const place = env.AGENTD_HOME ? { AGENTD_HOME: resolve(env.AGENTD_HOME) } : { AGENTD_SOCKET: socket };
  // These mark an agent's descendants, which end with its thread.
  const unmarked = { AGENTD_RUN: "none", AGENTD_THREAD: undefined };
  const child = spawn(program, args, {
    cwd: "/",
    env: { ...env, ...place, ...unmarked },
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  child.unref();

  let complaint = "";
  let gaveWayAt = Number.POSITIVE_INFINITY;
  const launch: Launch = {
    gaveWay: () => Date.now() > gaveWayAt + rivalGraceMs,
    release: () => child.stderr.destroy(),
  };
  const fail = (reason: string): void => {
    launch.failure ??= new AgentdError("DAEMON_UNAVAILABLE", `The daemon could not start: ${reason}`);
  };
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-longestComplaint);
  });
  child.on("error", (error) => fail(`${error.message}. Check that ${program} is installed and on PATH.`));
  child.on("close", (code, signal) => {
    if (code === 0) gaveWayAt = Date.now();
    else fail(complaint.trim() || `${program} ended with ${signal ?? `code ${code}`}. Run \`agentctl doctor\`.`);
  });
  return launch;
}
