import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { AgentdError, type Client, connect, hasCode } from "@agentd/protocol";

const exitTimeoutMs = 30_000;
const exitPollMs = 10;

/** Connects without starting a daemon. */
export async function runningDaemon(): Promise<Client | undefined> {
  try {
    return await connect({ name: "agentctl", autoStart: false, reconnect: false });
  } catch (error) {
    if (hasCode(error, "DAEMON_UNAVAILABLE") && error.details.absent) return undefined;
    throw error;
  }
}

/** Returns once its process is gone, so that another can start at once. */
export async function stopDaemon(client: Client, { all = false } = {}): Promise<void> {
  const { pid } = client.daemon;
  try {
    await client.request("daemon/stop", { all });
  } finally {
    client.close();
  }
  // The end of a process that is not our child comes with no event.
  for (const giveUpAt = Date.now() + exitTimeoutMs; isRunning(pid); await delay(exitPollMs)) {
    if (Date.now() > giveUpAt) {
      throw new AgentdError("TIMEOUT", `The daemon (pid ${pid}) has not ended. Killing it would disturb no thread.`);
    }
  }
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container without an init process, nobody reaps it.
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}
