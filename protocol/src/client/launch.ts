import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { AgentdError } from "../errors.ts";
import type { Environment } from "../paths.ts";

/** One attempt to start the daemon. */
export interface Launch {
  /**
   * Whether the command ended a while ago. Throws if it complained. If it did not, it left the home to
   * another instance, which may have been on its way out, so another attempt is due.
   */
  isOver(): boolean;
  /** Waits for a command that lost the race to this daemon to end. Left running, it could undo a prompt stop. */
  settle(daemonPid: number): Promise<void>;
  /** Lets this process exit while the daemon runs on. */
  release(): void;
}

const longestComplaint = 4000;
const complaintGraceMs = 200;
const rivalGraceMs = 1000;
const longestSettlingMs = 10_000;

export async function launchDaemon(command: string[], env: Environment, socket: string): Promise<Launch> {
  // Most clients find the daemon running, and should not pay for loading these.
  const { spawn } = await import("node:child_process");
  const { text } = await import("node:stream/consumers");
  const place = env.AGENTD_HOME ? { AGENTD_HOME: resolve(env.AGENTD_HOME) } : { AGENTD_SOCKET: socket };
  // These mark an agent's descendants, which end with its thread.
  const unmarked = { AGENTD_RUN: "none", AGENTD_THREAD: undefined };
  // The shell leaves at once, so the daemon is no descendant of ours: editors end their helpers' whole trees.
  const shell = spawn("/bin/sh", ["-c", '"$@" >/dev/null & echo $!', "sh", ...command], {
    cwd: "/",
    env: { ...env, ...place, ...unmarked },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });

  let complaint = "";
  let endedAt = Number.POSITIVE_INFINITY;
  const note = (more: unknown): void => {
    complaint = `${complaint}${more}`.slice(-longestComplaint);
  };
  shell.stderr.setEncoding("utf8").on("data", note);
  shell.on("error", note);
  const pid = text(shell.stdout).then(Number, () => undefined);
  const ended = new Promise((resolve) => shell.on("close", resolve)).then(() => {
    endedAt = Date.now();
  });

  return {
    isOver() {
      if (complaint.trim() === "") return Date.now() > endedAt + rivalGraceMs;
      if (Date.now() < endedAt + complaintGraceMs) return false;
      throw new AgentdError("DAEMON_UNAVAILABLE", `The daemon could not start: ${complaint.trim()}`);
    },
    async settle(daemonPid) {
      if ((await pid) !== daemonPid) await Promise.race([ended, delay(longestSettlingMs, undefined, { ref: false })]);
    },
    release: () => shell.stderr.destroy(),
  };
}
