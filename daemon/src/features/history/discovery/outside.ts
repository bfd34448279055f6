import { isLive } from "@agentd/protocol";
import type { Running } from "../../../agents/transcripts/reader.ts";
import { Alarm } from "../../../base/alarm.ts";
import { processTable, signalProcess } from "../../../base/processes/table.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { HistoryIndex } from "../index/history-index.ts";
import { type AgentProcess, processesOf } from "./agent-processes.ts";
import type { WatchedStore } from "./watched-store.ts";

/** A process that is not our child can be killed without any event. This runs only while there is one to lose. */
const checkMs = 1500;

const seenOutside = { idle: "idleOutside", working: "workOutside", waiting: "askOutside" } as const;

type Holder = Pick<Running, "pid" | "activity">;

/** Marks the threads whose conversation is open in a process that agentd did not start. */
export class Outside {
  private readonly running = new Map<string, { agent: string; open: Running[] }>();
  private readonly processes = new Map<string, AgentProcess[]>();
  private readonly strangers = new Set<number>();
  private readonly alarm: Alarm;

  /** `recheck` is to lead to `apply`. */
  constructor(
    private readonly deps: { threads: ThreadStore },
    private readonly index: HistoryIndex,
    recheck: () => void,
  ) {
    this.alarm = new Alarm(() => void this.judgeAgain().then(recheck));
  }

  async look({ store, reader, open }: WatchedStore): Promise<void> {
    if (!reader || !open) return;
    const found = reader.program ? await processesOf(reader.program) : [];
    for (const { pid } of [...open, ...found]) await this.judge(pid);
    if (reader.running) this.running.set(store.id, { agent: store.reader, open });
    if (reader.program) this.processes.set(store.reader, found);
  }

  apply(): void {
    const { threads } = this.deps;
    const before = threads.outside();
    const marked = new Set<string>();
    const mark = (thread: ThreadRecord | undefined, holder: Holder): void => {
      if (!thread || isLive(thread) || !this.strangers.has(holder.pid) || !signalProcess(holder.pid, 0)) return;
      this.mark(thread, holder);
      marked.add(thread.key);
    };
    for (const { agent, open } of this.running.values()) {
      for (const running of open) mark(threads.byNativeId(agent, running.nativeId), running);
    }
    for (const [agent, processes] of this.processes) {
      // The latest first, as it has the fewest conversations to choose from.
      for (const found of processes.toSorted((a, b) => b.startedAt.localeCompare(a.startedAt))) {
        mark(this.threadOf(agent, found, marked), found);
      }
    }
    for (const { key } of before) if (!marked.has(key)) threads.advance(key, "closeOutside");
    this.alarm.set(marked.size > 0 ? Date.now() + checkMs : undefined);
  }

  close(): void {
    this.alarm.set(undefined);
  }

  private async judgeAgain(): Promise<void> {
    for (const pid of [...this.strangers]) await this.judge(pid);
  }

  /** An agent of ours may hold on to the conversation that it left with `/new`, and may start or stop meanwhile. */
  private async judge(pid: number): Promise<void> {
    const ours = (): unknown[] => this.deps.threads.live().map((thread) => thread.pid);
    const before = ours();
    const lineage = await lineageOf(pid);
    const isOurs = [...before, ...ours()].some((own) => lineage.some((member) => member === own));
    if (lineage.length > 0 && !isOurs) this.strangers.add(pid);
    else this.strangers.delete(pid);
  }

  /** The conversation that has moved last in the process's directory since it began, else the one that it was started on. */
  private threadOf(
    agent: string,
    { cwd, startedAt, words }: AgentProcess,
    taken: Set<string>,
  ): ThreadRecord | undefined {
    const { threads } = this.deps;
    const moved = threads
      .movedSince(agent, cwd, startedAt)
      .find(({ key, discovered }) => discovered && !taken.has(key));
    return moved ?? threads.byAnyNativeId(agent, words);
  }

  private mark({ key, agent, nativeId }: ThreadRecord, { pid, activity }: Holder): void {
    const now = activity ?? this.index.present(agent, nativeId)?.summary.activity ?? { state: "idle" };
    this.deps.threads.advance(key, seenOutside[now.state], {
      stateSource: activity ? "status" : "transcript",
      asksOutside: now.state === "waiting" ? { id: `outside-${pid}`, ...now.for } : undefined,
    });
  }
}

/** A process, the wrappers that it may run below, and its session's leader, which may have ended first. Empty once it has ended. */
async function lineageOf(pid: number, depth = 4): Promise<number[]> {
  const row = depth > 0 && pid > 0 ? await processTable.find(pid) : undefined;
  return row ? [pid, row.leader, ...(await lineageOf(row.parent, depth - 1))] : [];
}
