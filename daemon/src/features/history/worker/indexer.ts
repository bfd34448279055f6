import { basename, dirname } from "node:path";
import { messageOf } from "@agentd/protocol";
import { Survey } from "../../../agents/transcripts/survey.ts";
import type { Database } from "../../../store/database.ts";
import type { Erasure } from "../../../store/discovery-store.ts";
import { BatchReader, type ReadingDeps } from "./batch-reader.ts";
import { Catalogue, type Known } from "./catalogue.ts";
import { Copier } from "./copier.ts";
import { copyAt, removeCopy } from "./copy-files.ts";
import { isOwnFault } from "./faults.ts";
import { type Job, JobQueue } from "./job-queue.ts";
import { copies, type Scan, type Scanned } from "./link.ts";
import { Shards } from "./shards.ts";
import { StoredTranscript } from "./stored-transcript.ts";

/** Keeps the index up to date: `scan` finds what has changed, and each `step` reads some of that. */
export class Indexer {
  private readonly db: Database;
  private readonly copier: Copier;
  private readonly shards: Shards;
  private readonly catalogue: Catalogue;
  private readonly queue: JobQueue;
  private readonly batches: BatchReader;

  constructor(private readonly deps: ReadingDeps) {
    this.db = deps.db;
    this.copier = new Copier(deps.db);
    this.shards = new Shards(deps.db);
    this.catalogue = new Catalogue(deps.db);
    this.queue = new JobQueue(deps.db, this.catalogue);
    this.batches = new BatchReader(deps, this.shards);
    // Whatever is freed is zeroed: by the time that a thread is deleted, its words have been in many pages.
    this.db.exec("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
  }

  get pending(): number {
    return this.queue.jobs.length;
  }

  scan({ store, paths, only }: Scan): Scanned {
    const reader = this.batches.readerOf(store);
    const survey = new Survey();
    const start = performance.now();
    const named = paths?.map((path) => reader.sourceAt?.(store.home, path, survey));
    const some = named?.every((source) => source !== undefined) ? named : undefined;
    const found = some ?? reader.sources(store.home, survey);
    const redundant = store.reader === copies ? this.copier.redundant() : undefined;
    const sources = found.filter(
      ({ idPrefix, path }) => !redundant?.has(path) && (!only || only.some((id) => id.startsWith(idPrefix))),
    );
    const byName = new Map(sources.map((source) => [source.name, source]));
    this.queue.add(store, [...byName.values()]);
    const scanned = { problems: survey.problems, tookMs: performance.now() - start };
    if (some) return scanned;
    if (survey.isPartial) return { ...scanned, folders: [...survey.folders] };
    this.erase(
      "gone",
      this.catalogue.known("store = ? AND status = 'present'", store.id).filter(({ name }) => !byName.has(name)),
    );
    return { ...scanned, folders: [...survey.folders] };
  }

  /** Puts one conversation ahead of all others, and says whether it has been read to its end. */
  finish({ store, nativeId }: { store: string; nativeId: string }): boolean {
    const job = this.queue.jobs.find((job) => job.store.id === store && nativeId.startsWith(job.source.idPrefix));
    if (job) this.read([job]);
    return job === undefined;
  }

  /** For a store that is no longer looked at. */
  drop({ store }: { store: string }): void {
    this.erase("gone", this.catalogue.known("store = ? AND status = 'present'", store));
  }

  /** Erases a conversation with its sub-agents' and leaves their sources unread from now on, or takes that back. */
  forget({ reader, nativeId, undo }: { reader: string; nativeId: string; undo?: boolean }): void {
    const rows = this.catalogue.family(reader, nativeId);
    if (undo) {
      this.erase(
        "gone",
        rows.filter(({ status }) => status === "forgotten"),
      );
    } else {
      this.obliterate("forgotten", rows);
      if (this.pending === 0) this.shards.purge();
    }
  }

  /** Leaves no word of deleted threads in the index, and no copy. */
  remove({ threads }: { threads: (Erasure & { copy: string })[] }): void {
    for (const { key, agent, nativeId, copy } of threads) {
      this.db.run("DELETE FROM copies WHERE path = ?", copy);
      removeCopy(copy);
      if (nativeId) this.obliterate("forgotten", this.catalogue.family(agent, nativeId));
      this.obliterate("gone", this.catalogue.known("native_id = ? AND reader LIKE ':%'", key));
    }
    this.shards.purge();
  }

  /** Copies a conversation, now and whenever it changes. The copy is indexed only while it holds more. */
  copy({ conversation, path }: { conversation: number; path: string }): void {
    if (this.copier.update(conversation, path)) this.enqueueCopy(path);
    else
      this.erase("gone", this.catalogue.known("store = ? AND name = ? AND status = 'present'", copies, basename(path)));
  }

  step(): void {
    this.read(this.batches.choose(this.queue.jobs));
    this.shards.mergeFilled(this.queue.jobs);
    if (this.pending === 0) this.shards.purge();
  }

  private read(jobs: Job[]): void {
    const finished = new Set(this.batches.read(jobs).map(({ conversation }) => conversation));
    this.queue.remove(finished);
    for (const conversation of finished) this.updateCopy(conversation);
  }

  private enqueueCopy(path: string): void {
    const source = copyAt(path, new Survey());
    if (source) this.queue.add({ id: copies, reader: copies, home: dirname(path) }, [source]);
  }

  /** A copy that cannot be written now is behind, and so is tried again. */
  private updateCopy(conversation: number): void {
    const path = this.copier.pathOf(conversation);
    try {
      if (path) this.copy({ conversation, path });
    } catch (error) {
      if (isOwnFault(error, this.db)) throw error;
      this.deps.log("warn", `${path}: cannot be written (${messageOf(error)})`);
    }
  }

  /** The copy of a conversation that is gone takes its place. */
  private erase(status: "gone" | "forgotten", rows: Known[]): void {
    if (rows.length === 0) return;
    const ids = new Set(rows.map(({ id }) => id));
    this.queue.remove(ids);
    for (const id of ids) {
      this.updateCopy(id);
      const copy = this.copier.pathOf(id);
      this.db.transaction(() => {
        new StoredTranscript(id, this.db, this.deps.redact).erase(status);
        this.copier.release(id);
      });
      if (copy) this.enqueueCopy(copy);
    }
  }

  private obliterate(status: "gone" | "forgotten", rows: Known[]): void {
    for (const { id } of rows) this.shards.noteDeleted(id);
    this.erase(status, rows);
  }
}
