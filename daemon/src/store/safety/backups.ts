import { statfsSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Warning } from "@agentd/protocol";
import type { Logger } from "pino";
import { Alarm } from "../../base/alarm.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { nodeProgram } from "../../base/node-program.ts";
import { runBounded } from "../../base/run-bounded.ts";
import type { Database } from "../database.ts";
import type { Erasure } from "../discovery-store.ts";
import type { EventLog } from "../event-log.ts";
import type { ThreadRecord } from "../thread-record.ts";
import { removeDatabase, StoreFiles } from "./files.ts";
import type { StoreJob } from "./worker-main.ts";

const intervalMs = 5 * 60_000;
/** Changes come in bursts. */
const afterChangeMs = 10_000;
const jobTimeoutMs = 10 * 60_000;

/** Keeps a recent backup of the database, and keeps deleted threads out of every copy of it. */
export class Backups {
  private readonly files: StoreFiles;
  private readonly alarm = new Alarm(() => void this.backUp());
  private readonly jobs = new KeyedMutex();
  private readonly closing = new AbortController();
  private isDue = false;
  private triedAt: number;

  constructor(private readonly deps: { db: Database; events: EventLog; log: Logger }) {
    this.files = new StoreFiles(deps.db.path);
    this.triedAt = statSync(this.files.recentBackup, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  start(): void {
    this.deps.events.listen((event) => {
      if (event.type !== "key.updated") return this.scheduleUnlessDue();
      // So that a key which was removed or replaced is soon in no copy.
      this.schedule(Date.now());
      const older = this.files.backups().filter((file) => file !== this.files.recentBackup);
      for (const file of older)
        this.inTurn(() => this.rewrite({ do: "eraseKey", file, agent: event.key.agent })).catch(() => {});
    });
    if (statSync(this.files.database).mtimeMs > this.triedAt) this.scheduleUnlessDue();
  }

  close(): Promise<void> {
    this.alarm.set(undefined);
    this.closing.abort();
    return this.inTurn(async () => this.files.removeDrafts());
  }

  /** Says what is wrong with the database, if anything. The next daemon then rebuilds it. */
  check(): Promise<string | undefined> {
    return this.inTurn(() => this.onDatabase({ do: "check", file: this.files.database }));
  }

  /** A backup that a thread cannot be taken out of is removed. When it resolves, no backup is being made. */
  erase(erasures: Erasure[]): Promise<void> {
    return this.inTurn(async () => {
      for (const file of this.files.backups()) await this.rewrite({ do: "erase", file, erasures });
    });
  }

  /** Nothing can be taken out of a damaged file with certainty, so those that may hold the thread go whole. */
  removeDamagedCopiesOf({ createdAt }: ThreadRecord): Warning[] {
    const copies = this.files.damagedCopies().filter(({ setAsideAt }) => createdAt <= setAsideAt);
    for (const { file } of copies) removeDatabase(file);
    return copies.map(({ file }) => ({
      code: "STORE_DAMAGED",
      message: `The damaged database ${file} was removed too, since it may have held words of this thread.`,
    }));
  }

  private scheduleUnlessDue(): void {
    if (!this.isDue) this.schedule(Math.max(Date.now() + afterChangeMs, this.triedAt + intervalMs));
  }

  private schedule(time: number): void {
    this.isDue = true;
    this.alarm.set(time);
  }

  private async backUp(): Promise<void> {
    const { database, recentBackup, backupFolder } = this.files;
    this.isDue = false;
    this.triedAt = Date.now();
    try {
      const { bavail, bsize } = statfsSync(backupFolder);
      if (bavail * bsize < 2 * statSync(database).size) throw new Error("It would take the last of the disk");
      await this.inTurn(() => this.onDatabase({ do: "copy", file: database, to: recentBackup }));
    } catch (err) {
      if (this.closing.signal.aborted) return;
      this.deps.log.warn({ err }, "Could not back up the database");
      this.scheduleUnlessDue();
    }
  }

  private async rewrite(job: StoreJob): Promise<void> {
    const { atime, mtime } = statSync(job.file);
    const fault = await this.perform(job).catch(String);
    this.closing.signal.throwIfAborted();
    // Its time says how old its content is.
    if (!fault) utimesSync(job.file, atime, mtime);
    else this.discard(job.file, fault);
  }

  private discard(file: string, reason: string): void {
    this.deps.log.warn({ file, reason }, "Removed a backup that a deleted thread or key could not be taken out of");
    removeDatabase(file);
    this.schedule(Date.now());
  }

  private async onDatabase(job: StoreJob): Promise<string | undefined> {
    const fault = await this.perform(job);
    if (fault) {
      this.deps.log.error({ fault }, "The database is damaged. The next start rebuilds it.");
      this.files.noteDamage();
    }
    return fault;
  }

  private async perform(job: StoreJob): Promise<string | undefined> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const { stdout, stderr, failure } = await runBounded({
      file: nodeProgram(),
      args: [join(__dirname, "store-worker.cjs"), JSON.stringify(job)],
      cwd: "/",
      env: { PATH: process.env.PATH ?? "" },
      timeoutMs: jobTimeoutMs,
      signal,
    });
    if (!failure) return stdout || undefined;
    this.files.removeDrafts();
    throw new Error(`Could not ${job.do} ${job.file}: ${stderr || `the process ${failure}`}`);
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.jobs.run("", work);
  }
}
