import { createHash } from "node:crypto";
import { isLive } from "@agentd/protocol";
import type { Logger } from "pino";
import type { Database } from "../../../store/database.ts";
import type { DiscoveryStore } from "../../../store/discovery-store.ts";
import { threadDirectories } from "../../../store/thread-list.ts";
import { newRecord, type ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { Archive } from "../archive.ts";
import type { HistoryIndex, IndexedConversation } from "../index/history-index.ts";
import { isOwnReader } from "../worker/link.ts";
import { Directories, type Place } from "./directories.ts";
import type { Stores } from "./stores.ts";
import { directoryGone, factsOf, isWorthListing, lacksDirectory, obstacleTo } from "./thread-facts.ts";

/** A batch takes a few milliseconds of the daemon's main thread. */
const batchSize = 10;

interface Parts {
  index: HistoryIndex;
  stores: Stores;
  archive: Archive;
  /** The index holds a conversation that was deleted, or lacks one that was deleted and taken up again. */
  forget(conversation: IndexedConversation, undo: boolean): void;
}

const unknownDirectory = "/(unknown directory)";

/** Makes the threads say what the index does. */
export class ThreadSync {
  private readonly directories = new Directories();
  /** The directories in which some thread says that its own is gone. */
  private byHash: Map<string | undefined, string> | undefined;
  private marked: Set<string> | undefined;

  constructor(
    private readonly deps: { db: Database; found: DiscoveryStore; log: Logger; threads: ThreadStore },
    private readonly parts: Parts,
  ) {}

  /**
   * Applies the next few changes, in one transaction with the position. Returns whether that was all, or a promise if it
   * must first find out where new conversations took place.
   */
  step(): boolean | Promise<void> {
    const { db, found } = this.deps;
    const { index } = this.parts;
    const { id } = index;
    const changed = index.changedSince(found.position(id), batchSize);
    const last = changed.at(-1);
    if (!last) return true;
    this.byHash = undefined;
    const unplaced = changed
      .flatMap((conversation) => this.directoryIfNew(conversation) ?? [])
      .filter((path) => !this.directories.placeOf(path));
    if (unplaced.length > 0) return this.directories.locate(unplaced);
    db.transaction(() => {
      for (const conversation of changed) this.apply(conversation);
      found.setPosition(id, last.revision);
    });
    return changed.length < batchSize;
  }

  /** All that was found has been applied. */
  rest(): void {
    this.directories.forgetPlaces();
  }

  /** Once all is indexed: finds what an index that was built anew, or a daemon that was killed, left undone. */
  sweep(): void {
    const { db, found, threads } = this.deps;
    const { index, archive } = this.parts;
    const [present, copied] = [index.presentIds(), index.copiedIds()];
    db.transaction(() => {
      for (const row of found.identified()) {
        const thread = { key: row.key, discovered: row.discovered === 1, archived: row.archived === 1 };
        if (!present.has(row.nativeId)) {
          if (thread.discovered || archive.has(row.key)) this.reflect(threads.get(row.key), { isIndexed: true });
        } else if (!copied.has(row.nativeId) && archive.isKept(thread)) archive.keepSoon(row.key);
      }
    });
  }

  /** Nothing tells of a directory that goes or comes back, so a listing asks. */
  async checkDirectories(all: string[] = threadDirectories(this.deps)): Promise<void> {
    const { db, found, threads } = this.deps;
    const { directories } = this;
    this.marked ??= new Set(found.directoriesMarked(directoryGone));
    const { marked } = this;
    await directories.check(all);
    const changed = all.filter((cwd) => directories.isMissing(cwd) === !marked.has(cwd));
    await directories.check(changed.flatMap((cwd) => threads.inDirectory(cwd).flatMap(repositoryOf)));
    for (const cwd of changed) {
      db.transaction(() => {
        for (const thread of threads.inDirectory(cwd)) this.reflect(thread);
      });
      if (directories.isMissing(cwd)) marked.add(cwd);
      else marked.delete(cwd);
    }
  }

  /** For a thread that has run, during which its directory may have come or gone. */
  async reflectRun(thread: ThreadRecord): Promise<void> {
    this.directories.doubt(thread.cwd);
    this.reflect(thread);
    if (isLive(thread)) return;
    await this.directories.check([thread.cwd, ...repositoryOf(thread)]);
    const latest = this.deps.threads.find(thread.key);
    if (latest) this.reflect(latest);
  }

  /** `isIndexed`: a conversation that the index has never heard of does not exist. */
  reflect(thread: ThreadRecord, { isIndexed = false } = {}): void {
    const { index, archive, forget } = this.parts;
    const known = thread.nativeId ? index.find(thread.agent, thread.nativeId) : [];
    const source = known.find(({ status }) => status === "present");
    const forgotten = known.find(({ status }) => status === "forgotten");
    const shouldBeKnown = isIndexed && (thread.discovered || archive.has(thread.key));
    if (source) this.reflectSource(thread, source);
    else if (forgotten) forget(forgotten, true);
    else this.reflectAbsence(thread, known.length > 0 || shouldBeKnown ? "gone" : "unknown");
  }

  private reflectSource(thread: ThreadRecord, source: IndexedConversation): void {
    const { threads } = this.deps;
    if (!isWorthListing(source.summary) && this.isUntouched(thread)) {
      threads.remove(thread.key);
      return;
    }
    const patch = factsOf(thread, source.summary);
    if (!isLive(thread)) {
      const archived = source.summary.archived === true;
      if (this.deps.found.noteArchivedByAgent(thread.key, archived)) patch.archived = archived;
      patch.notResumable = this.obstacleTo(thread, "present");
    }
    const { archive } = this.parts;
    if (archive.isKept(threads.update(thread.key, patch))) archive.keepSoon(thread.key);
  }

  private obstacleTo(thread: ThreadRecord, source: "present" | "gone" | "unknown"): string | undefined {
    const obstacle = obstacleTo(thread, source, this.directories);
    if (obstacle === directoryGone) this.marked?.add(thread.cwd);
    return obstacle;
  }

  private reflectAbsence(thread: ThreadRecord, source: "gone" | "unknown"): void {
    const { threads } = this.deps;
    if (source === "gone" && this.isUntouched(thread)) threads.remove(thread.key);
    else if (!isLive(thread)) threads.update(thread.key, { notResumable: this.obstacleTo(thread, source) });
  }

  /** Whether it is only a mirror of the agent's store, with nothing of the user's in it. */
  private isUntouched({ key, discovered, archived, title }: ThreadRecord): boolean {
    return discovered === true && !archived && !title && !this.parts.archive.has(key);
  }

  private apply(conversation: IndexedConversation): void {
    const { threads } = this.deps;
    const { reader, nativeId, status, summary } = conversation;
    if (isOwnReader(reader)) return;
    const thread = threads.byNativeId(reader, nativeId);
    const directory = this.directoryIfNew(conversation);
    const place = directory && this.directories.placeOf(directory);
    if (thread) this.reflect(thread);
    else if (status === "present" && this.wasDeleted(conversation)) this.parts.forget(conversation, false);
    else if (place) this.discover(conversation, place);
    else if (lacksDirectory(summary)) this.deps.log.warn(`${conversation.path}: it names no directory; not listed`);
  }

  /** A sub-agent's conversation goes with the one that it worked for. */
  private wasDeleted({ reader, nativeId, summary: { parent } }: IndexedConversation): boolean {
    const { threads } = this.deps;
    return threads.wasDeleted(reader, nativeId) || (parent !== undefined && threads.wasDeleted(reader, parent));
  }

  /** Where a conversation took place, if it is to become a thread. */
  private directoryIfNew({ store, reader, nativeId, summary }: IndexedConversation): string | undefined {
    if (!isWorthListing(summary) || !this.parts.stores.discovers(store)) return undefined;
    if (this.deps.threads.byNativeId(reader, nativeId)) return undefined;
    return summary.cwd ?? this.directoryWithHash(summary.cwdSha256) ?? unknownDirectory;
  }

  private directoryWithHash(hash: string | undefined): string | undefined {
    const sha256 = (path: string): string => createHash("sha256").update(path).digest("hex");
    const known = (): string[] => [...threadDirectories(this.deps), ...this.parts.index.directories()];
    this.byHash ??= new Map(known().map((cwd) => [sha256(cwd), cwd]));
    return this.byHash.get(hash);
  }

  private discover(source: IndexedConversation, { cwd, project }: Place): void {
    const { threads } = this.deps;
    const { reader, nativeId, summary } = source;
    // A thread keeps its key if its first conversation never began, so the key may be taken.
    const key = threads.find(`${reader}:${nativeId}`) ? `${reader}:${nativeId}-${source.id}` : `${reader}:${nativeId}`;
    const blank = { ...newRecord(key, cwd, project, "terminal"), nativeId, discovered: true };
    const archived = summary.archived === true;
    const thread = threads.create({
      ...blank,
      ...factsOf(blank, summary),
      archived,
      notResumable: this.obstacleTo(blank, "present"),
    });
    if (this.parts.archive.isKept(thread)) this.reflectSource(thread, source);
  }
}

function repositoryOf({ worktree }: ThreadRecord): string[] {
  return worktree ? [worktree.repository] : [];
}
