import type { Thread, ThreadCapabilities, Warning } from "@agentd/protocol";
import { isoTime } from "../base/time.ts";
import type { Database } from "./database.ts";
import type { EventLog } from "./event-log.ts";
import type { RequestStore } from "./requests.ts";
import { ThreadQueries } from "./thread-queries.ts";
import type { ThreadPatch, ThreadRecord } from "./thread-record.ts";
import type { LifecycleEvent } from "./thread-states.ts";
import { hasProcess, transition } from "./thread-states.ts";
import { viewOf } from "./thread-view.ts";
import type { TurnStore } from "./turns.ts";

interface Deps {
  db: Database;
  events: EventLog;
  turns: TurnStore;
  requests: RequestStore;
  capabilitiesOf(thread: ThreadRecord): ThreadCapabilities;
}

/** Changes the stored threads, and tells clients. */
export class ThreadStore extends ThreadQueries {
  private readonly beingChanged = new Set<string>();

  constructor(private readonly deps: Deps) {
    super(deps.db);
  }

  view(thread: ThreadRecord): Thread {
    const isScreened = thread.screenedRequest !== undefined && thread.screenedRequest === thread.waitingFor?.id;
    const shown: ThreadRecord = isScreened ? { ...thread, state: "working", waitingFor: undefined } : thread;
    return viewOf(shown, this.deps.capabilitiesOf(shown));
  }

  /** Publishes once whatever the work has changed that clients see of a thread, in any of its rows. */
  changing<T>(key: string, work: () => T): T {
    if (this.beingChanged.has(key)) return work();
    return this.db.transaction(() => {
      this.beingChanged.add(key);
      try {
        const before = this.find(key);
        const result = work();
        this.announce(before && this.view(before), this.view(this.get(key)));
        return result;
      } finally {
        this.beingChanged.delete(key);
      }
    });
  }

  create(thread: ThreadRecord): ThreadRecord {
    this.changing(thread.key, () =>
      this.db.run("INSERT INTO threads (key, record) VALUES (?, ?)", thread.key, serialized(thread)),
    );
    return thread;
  }

  /** For a record that is known to be newer than the stored one, whatever lay between them. */
  replace(thread: ThreadRecord): void {
    this.changing(thread.key, () => this.save(thread));
  }

  update(key: string, patch: ThreadPatch): ThreadRecord {
    const before = this.get(key);
    const after = { ...before, ...patch };
    if (serialized(after) !== serialized(before)) this.changing(key, () => this.save(after));
    return after;
  }

  /** The only way in which a thread's state changes. A request or a turn does not outlast the state that it needs. */
  advance(key: string, event: LifecycleEvent, patch?: ThreadPatch, at: string = isoTime()): void {
    const { turns, requests } = this.deps;
    const before = this.get(key);
    const after = transition(before, event, patch);
    if (!after || serialized(after) === serialized(before)) return;
    if (after.state !== before.state && after.state !== "stopped" && !after.external) after.lastActivityAt = at;
    if (event === "launch" && before.state !== "restarting") after.launchedAt = at;
    this.changing(key, () => {
      this.save(after);
      if (before.waitingFor && after.state !== "waiting") requests.close(key, at);
      if (before.turn && !hasProcess(after)) turns.end(key, { outcome: "cut", endedAt: at });
    });
  }

  remove(key: string): void {
    this.db.transaction(() => {
      const { changes } = this.db.run("DELETE FROM threads WHERE key = ?", key);
      if (changes > 0) this.deps.events.publish({ type: "thread.deleted", key });
    });
  }

  /** Removes a thread so that discovery does not bring it back. */
  removeForGood({ key, agent, nativeId }: Pick<ThreadRecord, "key" | "agent" | "nativeId">): void {
    this.db.transaction(() => {
      if (nativeId) this.db.run("INSERT OR IGNORE INTO deleted_conversations VALUES (?, ?)", agent, nativeId);
      this.db.run("REPLACE INTO erasures VALUES (?, ?, ?)", key, agent, nativeId ?? null);
      this.deps.events.blank(key);
      this.remove(key);
    });
  }

  notice(key: string, notice: Warning): void {
    this.deps.events.publish({ type: "thread.notice", key, notice });
  }

  /** `wholeText` is the only record of an agent without a transcript, so it is added to that of the earlier launches. */
  keepLastScreen(key: string, text: string, wholeText?: string): void {
    const whole = wholeText === undefined ? this.earlierText(key) : this.afterEarlierText(key, wholeText);
    this.db.run("INSERT OR REPLACE INTO last_screens VALUES (?, ?, ?)", key, text, whole ?? null);
  }

  private save(thread: ThreadRecord): void {
    this.db.run("UPDATE threads SET record = ? WHERE key = ?", serialized(thread), thread.key);
  }

  private announce(before: Thread | undefined, thread: Thread): void {
    const { events } = this.deps;
    if (!before) {
      events.publish({ type: "thread.created", thread });
    } else if (JSON.stringify(thread) !== JSON.stringify(before)) {
      const previousState = before.state === thread.state ? undefined : before.state;
      events.publish({ type: "thread.updated", thread, previousState });
    }
  }
}

function serialized({ queued, turn, lastTurn, held, waitingFor, ...stored }: ThreadRecord): string {
  return JSON.stringify(stored);
}
