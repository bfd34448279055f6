import { setTimeout as delay } from "node:timers/promises";
import { isRunning, type ProcessIdentity, type ProcessRow, processTable, signalProcess } from "./table.ts";

/** Set in every agent's environment. It is how an orphan in a session of its own is still known as the agent's. */
export const familyVariable = "AGENTD_RUN";

const graceMs = 2000;
const checkEveryMs = 15;
/** A process can fork while it is being killed. */
const killRounds = 5;

/** An agent and every process that came from it. */
export class Family {
  /** The birth of each member seen so far, so that it stays one when its parent dies. */
  private readonly known = new Map<number, string>();

  constructor(
    private readonly mark: string,
    private readonly agent: ProcessIdentity | undefined,
  ) {
    if (agent?.boot === processTable.boot()) this.known.set(agent.pid, agent.birth);
  }

  descendants(): ProcessRow[] {
    return this.members().filter(({ pid }) => pid !== this.agent?.pid);
  }

  /** The agent is asked first and alone, so that it can end its own children in good order. */
  async end(request: NodeJS.Signals): Promise<void> {
    if (this.agent && isRunning(this.agent)) {
      const agent = this.members().filter(({ pid }) => pid === this.agent?.pid);
      await signalAndWait(agent, request);
    }
    for (let round = 0; round <= killRounds; round++) {
      const left = this.members();
      if (left.length === 0) return;
      await signalAndWait(left, round === 0 ? "SIGTERM" : "SIGKILL");
    }
  }

  private members(): ProcessRow[] {
    const rows = processTable.all().filter(({ pid }) => pid !== process.pid);
    const members = new Set([
      ...rows.filter(({ pid, birth }) => this.known.get(pid) === birth),
      ...processTable.withVariable(rows, `${familyVariable}=${this.mark}`),
      ...this.agentsGroup(rows),
    ]);
    // A Set's iterator also visits what is added on the way.
    for (const member of members) {
      for (const row of rows) if (row.parent === member.pid) members.add(row);
    }
    this.known.clear();
    for (const { pid, birth } of members) this.known.set(pid, birth);
    return [...members];
  }

  /** Only while the agent lives: afterwards the number may be reused for a stranger's group. */
  private agentsGroup(rows: ProcessRow[]): ProcessRow[] {
    const { agent } = this;
    return agent && isRunning(agent) ? rows.filter(({ group }) => group === agent.pid) : [];
  }
}

async function signalAndWait(rows: ProcessRow[], signal: NodeJS.Signals): Promise<void> {
  for (const { pid } of rows) {
    signalProcess(pid, signal);
    // A stopped process would not see the signal.
    signalProcess(pid, "SIGCONT");
  }
  const deadline = performance.now() + graceMs;
  const remains = ({ pid, birth }: ProcessRow): boolean => processTable.find(pid)?.birth === birth;
  while (rows.some(remains) && performance.now() < deadline) await delay(checkEveryMs);
}
