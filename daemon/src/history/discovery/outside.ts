import { isLive } from "@agentd/protocol";
import { processTable } from "../../runner/processes/table.ts";
import type { Services } from "../../services.ts";
import type { ThreadPatch, ThreadRecord } from "../../threads/record.ts";
import { Alarm } from "../../util/alarm.ts";
import type { HistoryIndex } from "../index/history-index.ts";
import type { Running } from "../reader.ts";
import type { WatchedStore } from "./watched-store.ts";

/** A process that is not our child can be killed without any event. This runs only while there is one to lose. */
const checkMs = 1500;

const atRest: ThreadPatch = { external: undefined, state: "stopped", stateSource: undefined, waitingFor: undefined };

/** Marks the threads whose conversation is open in a process that agentd did not start. */
export class Outside {
  private readonly running = new Map<string, { agent: string; open: Running[] }>();
  private readonly alarm: Alarm;

  /** `recheck` is to lead to `apply`. */
  constructor(
    private readonly deps: Pick<Services, "threads">,
    private readonly index: HistoryIndex,
    recheck: () => void,
  ) {
    this.alarm = new Alarm(recheck);
  }

  look({ store, reader, folders }: WatchedStore): void {
    if (reader?.running) this.running.set(store.id, { agent: store.reader, open: reader.running(store.home, folders) });
  }

  apply(): void {
    const { threads } = this.deps;
    const active = threads.select("WHERE state IN ('starting', 'idle', 'working', 'waiting', 'restarting')");
    const ours = new Set(active.filter(isLive).map(({ pid }) => pid));
    const marked = new Set<string>();
    for (const { agent, open } of this.running.values()) {
      for (const running of open) {
        const thread = threads.byNativeId(agent, running.nativeId);
        if (!thread || isLive(thread) || !isStranger(running.pid, ours)) continue;
        threads.update(thread.key, this.stateOf(thread, running));
        marked.add(thread.key);
      }
    }
    for (const { key, external } of active) if (external && !marked.has(key)) threads.update(key, atRest);
    this.alarm.set(marked.size > 0 ? Date.now() + checkMs : undefined);
  }

  close(): void {
    this.alarm.set(undefined);
  }

  private stateOf({ agent }: ThreadRecord, { nativeId, pid, activity }: Running): ThreadPatch {
    const now = activity ?? this.index.find(agent, nativeId)[0]?.summary.activity ?? { state: "idle" };
    return {
      external: true,
      state: now.state,
      stateSource: activity ? "status" : "transcript",
      waitingFor: now.state === "waiting" ? { id: `outside-${pid}`, ...now.for } : undefined,
      stopReason: undefined,
    };
  }
}

/** An agent of ours may hold on to the conversation that it left with `/new`, and may run below a wrapper or two. */
function isStranger(pid: number, ours: Set<number | undefined>): boolean {
  let row = processTable.find(pid);
  if (!row) return false;
  for (let depth = 0; row && depth < 4; depth++) {
    if (ours.has(row.pid)) return false;
    row = processTable.find(row.parent);
  }
  return true;
}
