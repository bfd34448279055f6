import { setTimeout as delay } from "node:timers/promises";
import type { ProcessRow } from "./rows.ts";
import { isRunning, type ProcessIdentity, processTable, signalProcess } from "./table.ts";

/** Set in every agent's environment. It is how an orphan in a session of its own is still known as the agent's. */
export const familyVariable = "AGENTD_RUN";
/** As its value, this takes a process and its children out of every family. The daemon and the runners have it. */
export const noFamily = "none";

const graceMs = 2000;
const checkEveryMs = 15;
/** A process can fork while it is being killed. */
const killRounds = 5;
/** For so long after a look, the number of a member that has ended is not yet a stranger's. */
const freshMs = 5000;

export type Member = Pick<ProcessRow, "pid" | "birth">;

/** An agent and every process that came from it. */
export class Family {
  /** The birth of each member that has been seen, so that it stays one when its parent dies. */
  private readonly known = new Map<number, string>();
  private seenAt = Number.NEGATIVE_INFINITY;

  /** `watched`: if the agent has ended, that was only a moment ago. `seen`: its descendants, as last known. */
  constructor(
    private readonly mark: string,
    private readonly agent: ProcessIdentity | undefined,
    private readonly watched: boolean,
    seen: Member[] = [],
  ) {
    if (agent?.boot === processTable.boot()) for (const { pid, birth } of [...seen, agent]) this.known.set(pid, birth);
  }

  async descendants(): Promise<ProcessRow[]> {
    return (await this.members()).filter(({ pid }) => pid !== this.agent?.pid);
  }

  /** Remembers who has joined, and then gives all members. If nobody has, it takes only one look at the table. */
  async lookForNewcomers(): Promise<Member[] | undefined> {
    const rows = await this.rows();
    const hasNews = this.kinOf(rows, []).some(({ pid, birth }) => this.known.get(pid) !== birth);
    const members = hasNews ? await this.rollCall(rows) : undefined;
    const living = new Map(rows.map(({ pid, birth }) => [pid, birth]));
    for (const [pid, birth] of this.known) if (living.get(pid) !== birth) this.known.delete(pid);
    this.seenAt = Date.now();
    return members?.map(({ pid, birth }) => ({ pid, birth }));
  }

  /** The agent is asked first and alone, so that it can end its own children in good order. */
  async end(request: NodeJS.Signals): Promise<void> {
    if (this.agent && (await isRunning(this.agent))) {
      await this.rollCall();
      await signalAndWait([this.agent], request);
    }
    await endAll(() => this.rollCall());
  }

  /** Ends the commands that began since a time, which are known by a variable. What an earlier one starts is spared. */
  async endCommands(assignment: string, since: number): Promise<void> {
    const rows = await this.descendants();
    const marked = await processTable.withVariable(rows, assignment);
    const earlier = marked.filter(({ startedAt }) => startedAt < since);
    const spared = new Set(withDescendants(earlier, rows));
    let left = marked.filter((row) => !spared.has(row));
    await endAll(async () => {
      const now = await this.rows();
      const living = now.filter((row) => left.some(({ pid, birth }) => pid === row.pid && birth === row.birth));
      left = withDescendants(living, now);
      return left;
    });
  }

  private async rollCall(rows?: ProcessRow[]): Promise<ProcessRow[]> {
    const members = await this.members(rows);
    for (const { pid, birth } of members) this.known.set(pid, birth);
    return members;
  }

  private async rows(): Promise<ProcessRow[]> {
    return (await processTable.all()).filter(({ pid }) => pid !== process.pid);
  }

  private async members(given?: ProcessRow[]): Promise<ProcessRow[]> {
    const rows = given ?? (await this.rows());
    const found = await this.membersAmong(rows);
    const outsiders = new Set(await processTable.withVariable(found, `${familyVariable}=${noFamily}`));
    return outsiders.size === 0 ? found : this.membersAmong(rows.filter((row) => !outsiders.has(row)));
  }

  private async membersAmong(rows: ProcessRow[]): Promise<ProcessRow[]> {
    return this.kinOf(rows, await processTable.withVariable(rows, `${familyVariable}=${this.mark}`));
  }

  private kinOf(rows: ProcessRow[], marked: ProcessRow[]): ProcessRow[] {
    const known = rows.filter(({ pid, birth }) => this.known.get(pid) === birth);
    return withDescendants([...known, ...marked, ...this.leftBehind(rows), ...this.agentsSession(rows)], rows);
  }

  /** What a member that has only just ended left in its own session, such as the background job of a tool's shell. */
  private leftBehind(rows: ProcessRow[]): ProcessRow[] {
    if (Date.now() - this.seenAt > freshMs) return [];
    const living = new Set(rows.map(({ pid }) => pid));
    return rows.filter(({ leader }) => this.known.has(leader) && !living.has(leader));
  }

  /** A session keeps its leader's number after the leader's death, but long after it may be a stranger's. */
  private agentsSession(rows: ProcessRow[]): ProcessRow[] {
    const { agent } = this;
    const holder = rows.find(({ pid }) => pid === agent?.pid);
    const isAgents = holder ? holder.birth === agent?.birth : this.watched;
    return isAgents ? rows.filter(({ leader }) => leader === agent?.pid) : [];
  }
}

function withDescendants(roots: ProcessRow[], rows: ProcessRow[]): ProcessRow[] {
  const members = new Set(roots);
  // A Set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const row of rows) if (row.parent === member.pid) members.add(row);
  }
  return [...members];
}

async function endAll(find: () => Promise<Member[]>): Promise<void> {
  for (let round = 0; round <= killRounds; round++) {
    const left = await find();
    if (left.length === 0) return;
    await signalAndWait(left, round === 0 ? "SIGTERM" : "SIGKILL");
  }
}

async function signalAndWait(rows: Member[], signal: NodeJS.Signals): Promise<void> {
  for (const { pid } of rows) {
    signalProcess(pid, signal);
    // A stopped process would not see the signal.
    signalProcess(pid, "SIGCONT");
  }
  const deadline = performance.now() + graceMs;
  for (const { pid, birth } of rows) {
    while ((await processTable.find(pid))?.birth === birth && performance.now() < deadline) await delay(checkEveryMs);
  }
}
