import { hasCode, messageOf } from "@agentd/protocol";
import type { Logger } from "pino";
import type { Env } from "../../../base/env.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { asAbsent, realpath } from "../../../base/user-files.ts";
import type { Environments } from "../../../runs/environments.ts";
import type { Settings } from "../../../settings/settings.ts";
import type { CheckpointStore, Doubt, Span } from "../../../store/checkpoints.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { TurnRecord, TurnStore } from "../../../store/turns.ts";
import { headOf, isWithin, rootOf } from "./checkout.ts";
import type { Shadows } from "./shadows.ts";
import { isWhole } from "./turn-comparison.ts";

interface Deps {
  log: Logger;
  settings: Settings;
  environments: Environments;
  threads: ThreadStore;
  turns: TurnStore;
  spans: CheckpointStore;
  shadows: Shadows;
  commandsEnded(key: string): Promise<void>;
}

const mostOthers = 50;

type Taken = { commit?: string; head?: string; problem?: string; at: number };

/** Takes a checkpoint at each end of every turn. The stored rows say what is due, so it goes on after a kill. */
export class Recorder {
  private readonly inOrder = new KeyedMutex();
  private readonly startedAt = Date.now();

  constructor(private readonly deps: Deps) {}

  /** The checkout whose files are recorded for a directory, or else why there is none. */
  async checkoutOf(cwd: string, env: Env): Promise<{ root: string } | { root?: undefined; why: string }> {
    if (!this.deps.settings.current.checkpoints.enabled) return { why: "checkpoints.enabled is false in config.json" };
    const root = await rootOf(cwd);
    if (!root) return { why: `${cwd} is not in a git repository` };
    // The agents' logins are there, among much else.
    const home = env.HOME && (await realpath(env.HOME).catch(asAbsent));
    return home && isWithin(home, root) ? { why: `the repository ${root} holds your whole home folder` } : { root };
  }

  envOf(key: string): Env {
    const { environments } = this.deps;
    try {
      return environments.of(key);
    } catch {
      return environments.from();
    }
  }

  /** Takes the checkpoint that the thread's next turn starts from. `isGate`: its prompt is waiting for this. */
  prepare({ key, cwd }: ThreadRecord, env: Env, isGate: boolean): Promise<void> {
    const { spans } = this.deps;
    return this.queued(key, async () => {
      await this.takeDue(key);
      const { root } = await this.checkoutOf(cwd, env);
      if (!root) return spans.removePrepared(key);
      await this.take(root, env, ({ commit, problem, at }) =>
        spans.prepare(key, { root, before: commit, problem, from: at, isGate }),
      );
    });
  }

  /** A dialog may stay open for long, and a person go on editing meanwhile. */
  distrustPrepared(key: string): void {
    const prepared = this.deps.spans.prepared(key);
    if (prepared) this.deps.spans.update(prepared.id, { isGate: false });
  }

  /** Inside the journal's transaction. */
  begin({ thread, number, startedBy, startedAt }: TurnRecord): void {
    const { spans } = this.deps;
    const prepared = spans.prepared(thread);
    const wasUnwatched = Date.parse(startedAt ?? "") < this.startedAt;
    if (prepared?.isGate && startedBy === "client") {
      spans.assign(prepared.id, thread, number);
    } else if (wasUnwatched && prepared?.before) {
      spans.assign(prepared.id, thread, number);
      spans.update(prepared.id, { doubt: "unwatchedStart" });
    } else {
      spans.removePrepared(thread);
      spans.add(thread, number, { doubt: wasUnwatched ? "unwatchedStart" : "ungated" });
    }
  }

  /** Takes whatever checkpoints of a thread are due. Never rejects. */
  catchUp(key: string): Promise<void> {
    return this.queued(key, () => this.takeDue(key));
  }

  private async takeDue(key: string): Promise<void> {
    const { spans, turns } = this.deps;
    for (const span of spans.unfinished(key)) {
      if (span.from === undefined) await this.open(span);
      const opened = spans.find(span.id);
      const endedAt = opened && turns.find(opened.thread, opened.turn ?? 0)?.endedAt;
      if (endedAt) await this.close(opened, Date.parse(endedAt));
    }
  }

  private queued(key: string, work: () => Promise<void>): Promise<void> {
    const { shadows, log } = this.deps;
    return this.inOrder
      .run(key, () => (shadows.isClosed ? undefined : work()))
      .catch((err: unknown) => {
        if (!shadows.isClosed) log.warn({ err, key }, "Could not store a checkpoint");
      });
  }

  private async open({ id, thread, doubt }: Span): Promise<void> {
    const { spans, threads } = this.deps;
    const env = this.envOf(thread);
    const { root } = await this.checkoutOf(threads.get(thread).cwd, env);
    if (!root) return spans.remove(id);
    const last = doubt === "unwatchedStart" ? spans.of(thread).findLast(isWhole) : undefined;
    if (last?.root === root) return spans.update(id, { root, before: last.after, from: last.until });
    await this.take(root, env, ({ commit, problem, at }) =>
      spans.update(id, { root, before: commit, problem, from: at }),
    );
  }

  private async close(span: Span, endedAt: number): Promise<void> {
    const { threads, settings } = this.deps;
    const { thread, root, before } = span;
    if (!root || !before) return this.finish(span, { problem: span.problem, at: Date.now() });
    // What an interrupted command writes as it ends belongs to the turn.
    await this.deps.commandsEnded(thread);
    const env = this.envOf(thread);
    // Beside the checkpoint, for which the next prompt may be waiting.
    const head = headOf(root, env, AbortSignal.timeout(settings.current.checkpoints.timeoutMs));
    await this.take(root, env, async (files) => {
      const taken = { ...files, head: files.commit && (await head) };
      const hasMoved = (await rootOf(threads.get(thread).cwd)) !== root;
      const { turn, lastTurn } = threads.get(thread);
      const doubts: (Doubt | false)[] = [
        endedAt < this.startedAt && "unwatchedEnd",
        hasMoved && "moved",
        (turn ?? lastTurn?.number) !== span.turn && "overtaken",
      ];
      this.finish(
        span,
        taken,
        doubts.find((doubt) => doubt !== false),
      );
    });
  }

  private finish({ id }: Span, { commit, head, problem, at }: Taken, doubt?: Doubt): void {
    const { spans, threads } = this.deps;
    const open = spans.find(id);
    if (!open) return;
    const span = { ...open, after: commit, until: at };
    threads.changing(span.thread, () => {
      const isNews = problem !== spans.of(span.thread).findLast((other) => other.id < id)?.problem;
      spans.update(id, { after: commit, head, until: at, problem, doubt: span.doubt ?? doubt });
      for (const other of spans.overlapping(span)) spans.update(other.id, withCompany(other, span));
      if (!problem || !isNews) return;
      const message = `Turn ${span.turn} has no checkpoint, so it cannot be shown or undone. ${problem}`;
      threads.notice(span.thread, { code: "CHECKPOINT_FAILED", message });
    });
  }

  /** `keep` runs while the shadow is still held, so that nothing can collect the checkpoint before it is stored. */
  private async take(root: string, env: Env, keep: (taken: Taken) => void | Promise<void>): Promise<void> {
    const { shadows, settings } = this.deps;
    try {
      await shadows.use(root, { env, timeoutMs: settings.current.checkpoints.timeoutMs }, async (shadow) =>
        keep({ commit: await shadow.record(), at: Date.now() }),
      );
    } catch (error) {
      if (shadows.isClosed) throw error;
      const isLate = hasCode(error, "TIMEOUT");
      if (isLate) shadows.finishFirstReading(root, env);
      const remedy = isLate ? " If that goes on, raise checkpoints.timeout, or set checkpoints.enabled to false." : "";
      await keep({ problem: messageOf(error) + remedy, at: Date.now() });
    }
  }
}

/** What a turn is to know of another thread's that ran beside it, also once that thread is deleted. */
function withCompany({ others = [], doubt }: Span, { thread, before, after }: Span): Partial<Span> {
  if (!before || !after) return { doubt: doubt ?? "company" };
  const joined = others.length >= mostOthers ? others.findLast((other) => other.thread === thread) : undefined;
  return {
    others: [...others.filter((other) => other !== joined), { thread, before: joined?.before ?? before, after }],
  };
}
