import { setTimeout as delay } from "node:timers/promises";
import { processesWith } from "../support/processes.ts";

/** How each kind of process shows in the process table. */
export const kinds = {
  daemon: /agentd\.cjs/,
  runner: /runner-(terminal|acp)\.cjs/,
  agent: /^node \S*(terminal|acp)-agent\.mjs/,
  client: /agentctl\.cjs/,
};

export const processesOf = (instance, kind) =>
  processesWith(instance.dir).filter(({ command }) => kinds[kind].test(command));

/** Kills and pauses an instance's own processes, and counts what it has done. */
export class Faults {
  counts = {};
  total = 0;
  #instance;
  #random;
  #pauses = new Set();

  constructor(instance, random) {
    this.#instance = instance;
    this.#random = random;
  }

  strike() {
    const { pick, below } = this.#random;
    const kind = pick(["daemon", "runner", "runner", "agent", "agent", "agent", "client"]);
    const [action, pauseMs] = [pick(["kill", "pause"]), 20 + below(600)];
    const victim = pick(processesOf(this.#instance, kind));
    if (!victim || !signal(victim.pid, action === "kill" ? "SIGKILL" : "SIGSTOP")) return;

    this.total++;
    this.counts[`${action} ${kind}`] = (this.counts[`${action} ${kind}`] ?? 0) + 1;
    if (action === "kill") return;
    const pause = delay(pauseMs).then(() => {
      signal(victim.pid, "SIGCONT");
      this.#pauses.delete(pause);
    });
    this.#pauses.add(pause);
  }

  /** Resolves once nothing is paused any more. */
  async cease() {
    await Promise.all(this.#pauses);
  }
}

function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
