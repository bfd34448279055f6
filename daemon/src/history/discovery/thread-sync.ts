import { isLive } from "@agentd/protocol";
import { normalizeDirectory, projectOf } from "../../projects/locate.ts";
import type { Services } from "../../services.ts";
import { newRecord, type ThreadPatch, type ThreadRecord } from "../../threads/record.ts";
import { isDirectory } from "../../util/files.ts";
import type { Archive } from "../archive.ts";
import type { HistoryIndex, IndexedConversation } from "../index/history-index.ts";
import { copies, journal } from "../worker/link.ts";
import type { Stores } from "./stores.ts";

/** A batch takes a few milliseconds of the daemon's main thread. */
const batchSize = 50;
const directoryGone = "Its directory no longer exists.";

export interface SyncDeps extends Pick<Services, "db" | "threads"> {
  index: HistoryIndex;
  stores: Stores;
  archive: Archive;
  /** The index holds a conversation that was deleted, or lacks one that was deleted and taken up again. */
  forget(conversation: IndexedConversation, options: { undo: boolean }): void;
}

/** Makes the threads say what the index does. */
export class ThreadSync {
  private missingDirectories: Set<string> | undefined;

  constructor(private readonly deps: SyncDeps) {}

  /** Applies the next few changes, in one transaction with the position. Returns whether that was all. */
  step(): boolean {
    const { db, index } = this.deps;
    const { id } = index;
    const position = db.get<{ revision: number }>("SELECT revision FROM history_position WHERE index_id = ?", id);
    const changed = index.changedSince(position?.revision ?? 0, batchSize);
    const last = changed.at(-1);
    if (!last) return true;
    db.transaction(() => {
      for (const conversation of changed) this.apply(conversation);
      db.run("DELETE FROM history_position");
      db.run("INSERT INTO history_position VALUES (?, ?)", id, last.revision);
    });
    return changed.length < batchSize;
  }

  /** Once all is indexed: finds what an index that was built anew, or a daemon that was killed, left undone. */
  sweep(): void {
    const { db, index, threads, archive } = this.deps;
    const present = index.presentIds();
    const rows = db.all<{ key: string; id: string; archived: number }>(
      "SELECT key, native_id AS id, archived FROM threads WHERE archived OR key NOT IN (SELECT thread FROM thread_homes)",
    );
    const doubtful = rows.filter(({ key, id, archived }) => !present.has(id) || (archived && !archive.has(key)));
    db.transaction(() => {
      for (const { key } of doubtful) this.reflect(threads.get(key), { isIndexed: true });
    });
  }

  /** Nothing tells of a directory that goes or comes back, so a listing asks. */
  checkDirectories(): void {
    const { db, threads } = this.deps;
    const directories = (condition: string, ...values: string[]): string[] =>
      db.all<{ cwd: string }>(`SELECT DISTINCT cwd FROM threads WHERE ${condition}`, ...values).map(({ cwd }) => cwd);
    const before = this.missingDirectories ?? new Set(directories("instr(record, ?)", directoryGone));
    const all = directories("TRUE");
    const missing = new Set(all.filter((cwd) => !isDirectory(cwd)));
    for (const cwd of all.filter((cwd) => missing.has(cwd) !== before.has(cwd))) {
      db.transaction(() => {
        for (const thread of threads.select("WHERE cwd = ?", cwd)) this.reflect(thread);
      });
    }
    this.missingDirectories = missing;
  }

  /** `isIndexed`: a conversation that the index has never heard of does not exist. */
  reflect(thread: ThreadRecord, { isIndexed = false } = {}): void {
    const { index, threads, archive, forget } = this.deps;
    const known = thread.nativeId ? index.find(thread.agent, thread.nativeId) : [];
    const source = known.find(({ status }) => status === "present");
    const forgotten = known.find(({ status }) => status === "forgotten");
    if (forgotten) forget(forgotten, { undo: true });
    const isGone =
      !source && !forgotten && (known.length > 0 || (isIndexed && (thread.discovered || archive.has(thread.key))));
    if (isGone && thread.discovered && !thread.archived && !thread.title && !archive.has(thread.key)) {
      threads.remove(thread.key);
      return;
    }
    const patch = source ? this.factsOf(thread, source) : {};
    if (!isLive(thread)) patch.notResumable = obstacleTo(thread, { isGone, isKnown: source !== undefined || isGone });
    const updated = threads.update(thread.key, patch);
    if (source && updated.archived) archive.keepSoon(updated, source);
  }

  private apply(conversation: IndexedConversation): void {
    const { threads, stores, forget } = this.deps;
    const { reader, nativeId, status, summary } = conversation;
    if (reader === copies || reader === journal) return;
    const thread = threads.byNativeId(reader, nativeId);
    if (thread) {
      this.reflect(thread);
    } else if (status === "present" && threads.wasDeleted(reader, nativeId)) {
      forget(conversation, { undo: false });
    } else if (
      summary.cwd?.startsWith("/") &&
      summary.firstPrompt &&
      !summary.hidden &&
      stores.discovers(conversation.store)
    ) {
      this.discover(conversation, normalizeDirectory(summary.cwd));
    }
  }

  private discover(source: IndexedConversation, cwd: string): void {
    const { threads, archive } = this.deps;
    const { reader, nativeId, summary } = source;
    // A thread keeps its key if its first conversation never began, so the key may be taken.
    const key = threads.find(`${reader}:${nativeId}`) ? `${reader}:${nativeId}-${source.id}` : `${reader}:${nativeId}`;
    const blank = newRecord(key, cwd, projectOf(cwd), "terminal");
    const thread = threads.create({
      ...blank,
      ...this.describe({ ...blank, discovered: true }, source),
      nativeId,
      discovered: true,
      archived: summary.archived === true,
      notResumable: isDirectory(cwd) ? undefined : directoryGone,
    });
    if (!thread.archived) return;
    this.archivedByAgent(thread, true);
    archive.keepSoon(thread, source);
  }

  private factsOf(thread: ThreadRecord, source: IndexedConversation): ThreadPatch {
    const facts = this.describe(thread, source);
    const archived = source.summary.archived === true;
    return !isLive(thread) && this.archivedByAgent(thread, archived) ? { ...facts, archived } : facts;
  }

  private describe(thread: ThreadRecord, { summary }: IndexedConversation): ThreadPatch {
    const {
      title,
      firstPrompt = thread.firstPrompt,
      branch,
      createdAt = thread.createdAt,
      updatedAt = createdAt,
    } = summary;
    const texts = { agentTitle: title ?? thread.agentTitle, firstPrompt };
    if (thread.discovered) return { ...texts, branch, createdAt, lastActivityAt: updatedAt };
    // It may have gone on outside agentd.
    return isLive(thread) || updatedAt < thread.lastActivityAt ? texts : { ...texts, lastActivityAt: updatedAt };
  }

  /** Stores what the agent says, and returns whether that is news. */
  private archivedByAgent({ key }: ThreadRecord, archived: boolean): boolean {
    const sql = archived
      ? "INSERT OR IGNORE INTO archived_by_agent VALUES (?)"
      : "DELETE FROM archived_by_agent WHERE thread = ?";
    return this.deps.db.run(sql, key).changes > 0;
  }
}

function obstacleTo(
  thread: ThreadRecord,
  { isGone, isKnown }: { isGone: boolean; isKnown: boolean },
): string | undefined {
  if (isGone && (thread.discovered || thread.hadTurn)) return "The agent no longer has this conversation.";
  if (!isDirectory(thread.cwd)) return directoryGone;
  return isKnown || thread.notResumable === directoryGone ? undefined : thread.notResumable;
}
