import { type AgentdEvent, hasCode, isLive, type ThreadChanges } from "@agentd/protocol";
import type { Logger } from "pino";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { projectOf } from "../../../base/project.ts";
import type { CheckpointStore } from "../../../store/checkpoints.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { TurnStore } from "../../../store/turns.ts";
import type { Changes } from "./changes.ts";
import { type Summary, someOf } from "./comparison.ts";
import type { Recorder } from "./recorder.ts";
import type { Shadows } from "./shadows.ts";
import { isWhole } from "./turn-comparison.ts";

interface Deps {
  log: Logger;
  threads: ThreadStore;
  turns: TurnStore;
  spans: CheckpointStore;
  shadows: Shadows;
  recorder: Recorder;
  changes: Changes;
}

type Overlap = NonNullable<ThreadChanges["overlaps"]>[number];

const mostComparedPaths = 2000;
const mostOverlaps = 10;

/** Keeps the counts of files and lines on threads and turns, and which live threads have changed the same files. */
export class Tallies {
  private readonly inOrder = new KeyedMutex();

  constructor(private readonly deps: Deps) {}

  /** Takes the checkpoints that are due, and counts. Never rejects. */
  update(key: string): Promise<void> {
    const { recorder, shadows, log } = this.deps;
    const recorded = recorder.catchUp(key);
    return this.inOrder
      .run(key, () => recorded.then(() => (shadows.isClosed ? undefined : this.count(key))))
      .catch((err: unknown) => {
        if (!hasCode(err, "NO_CHECKPOINT", "THREAD_NOT_FOUND", "CANCELLED"))
          log.warn({ err, key }, "Could not count changes");
      });
  }

  /** Resolves once all that was asked for so far is done, or the last turn is known to have no checkpoint. */
  settled(key: string): Promise<void> {
    const { spans, recorder } = this.deps;
    // A turn without a checkpoint has nothing to count, and a first reading may hold the shadow for minutes.
    return spans.of(key).at(-1)?.problem ? recorder.catchUp(key) : this.inOrder.run(key, () => {});
  }

  /** Stores the summary of all that a thread has changed. */
  async keep(key: string, summary: Summary): Promise<void> {
    const { threads, spans } = this.deps;
    const { added, removed, root, files } = summary;
    const paths = files.slice(0, mostComparedPaths).flatMap(({ path, oldPath }) => (oldPath ? [oldPath, path] : path));
    const project = await projectOf(root);
    threads.changing(key, () => {
      const { overlaps } = threads.get(key).changes ?? {};
      spans.keepPaths(key, project, paths);
      threads.update(key, { changes: { files: countOf(summary), added, removed, overlaps } });
      this.findOverlaps(key);
    });
  }

  /** Only live threads overlap. */
  follow(event: AgentdEvent): void {
    if (event.type === "thread.deleted") this.forget(event.key);
    if (event.type !== "thread.updated" || !event.previousState || !event.thread.changes?.files) return;
    if (isLive(event.thread) !== isLive({ state: event.previousState })) this.findOverlaps(event.thread.key);
  }

  private async count(key: string): Promise<void> {
    const { threads, turns, spans, changes } = this.deps;
    const thread = threads.get(key);
    const counted = new Set(turns.of(key).flatMap(({ number, changes }) => (changes ? number : [])));
    const recorded = spans.of(key).filter(isWhole);
    for (const { turn } of recorded.filter(({ turn }) => !counted.has(turn))) {
      const summary = await changes.list(thread, { turn });
      const { added, removed, inexact } = summary;
      turns.keepChanges(key, turn, { files: countOf(summary), added, removed, inexact });
    }
    if (recorded.length > 0 || thread.worktree) await this.keep(key, await changes.list(thread));
  }

  private findOverlaps(key: string): void {
    const { threads, spans } = this.deps;
    const thread = threads.find(key);
    if (!thread) return;
    const overlaps: Overlap[] = [];
    for (const [otherKey, paths] of spans.pathsInCommon(key)) {
      const other = threads.get(otherKey);
      // Those in one worktree have one diff, whichever of them made it.
      if (!isLive(thread) || (thread.worktree && thread.worktree.path === other.worktree?.path)) continue;
      const overlap = { files: paths.length, paths: paths.slice(0, 5) };
      overlaps.push({ thread: otherKey, ...overlap });
      this.setOverlaps(other, [
        ...overlapsOf(other).filter(({ thread }) => thread !== key),
        { thread: key, ...overlap },
      ]);
      if (overlapsOf(thread).some((known) => known.thread === otherKey)) continue;
      threads.notice(key, { code: "FILES_OVERLAP", message: `${otherKey} has also changed ${someOf(paths)}.` });
    }
    this.setOverlaps(thread, overlaps);
    this.forget(key, overlaps);
  }

  /** Takes a thread out of the overlaps of all others but these. */
  private forget(key: string, except: Overlap[] = []): void {
    for (const other of this.deps.threads.live()) {
      const rest = overlapsOf(other).filter(({ thread }) => thread !== key);
      const isExcepted = except.some(({ thread }) => thread === other.key);
      if (!isExcepted && rest.length < overlapsOf(other).length) this.setOverlaps(other, rest);
    }
  }

  private setOverlaps({ key, changes }: ThreadRecord, all: Overlap[]): void {
    const overlaps = all.toSorted((a, b) => a.thread.localeCompare(b.thread)).slice(0, mostOverlaps);
    if (changes)
      this.deps.threads.update(key, { changes: { ...changes, overlaps: all.length > 0 ? overlaps : undefined } });
  }
}

function overlapsOf({ changes }: ThreadRecord): Overlap[] {
  return changes?.overlaps ?? [];
}

function countOf({ files, more = 0 }: Summary): number {
  return files.length + more;
}
