import { open } from "node:fs/promises";
import { hasCode, messageOf } from "@agentd/protocol";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { storageFailed } from "../base/files.ts";

export type SqlValue = string | number | bigint | Uint8Array | null;

/** SQLite's result codes for a store that cannot be written: read-only, I/O error, full, cannot open. */
const unwritable = new Set([8, 10, 13, 14]);

/** The binding gives an error of `all()` no code, only SQLite's words for it. */
const codesByMessage: [RegExp, number][] = [
  [/^database is locked/, 5],
  [/^attempt to write a readonly database/, 8],
  [/^disk I\/O error/, 10],
  [/^(database disk image is malformed|malformed database schema|fts5: (corrupt|missing row)|invalid fts5 file)/, 11],
  [/^database or disk is full/, 13],
  [/^unable to open database file/, 14],
  [/^file is not a database/, 26],
];

export interface DatabaseHooks {
  /** With it, an effect that throws does not keep the later ones from running. */
  effectFailed?(error: unknown): void;
  damaged?(): void;
  committed?(db: Database): void;
}

/** A SQLite connection with cached statements, nested transactions and effects that wait for the commit. */
export class Database {
  private readonly connection: DatabaseSyncInstance;
  private readonly statements = new Map<string, StatementSyncInstance>();
  /** The rows that were looked up since the last write or rollback. */
  private readonly lookedUp = new Map<string, Map<string, unknown>>();
  private effects: (() => void)[] | undefined;

  constructor(
    readonly path: string,
    private readonly hooks: DatabaseHooks = {},
    readOnly = false,
  ) {
    this.connection = new DatabaseSync(path, { timeout: 2000, readOnly });
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.guarded(() => this.statement(sql).get(...values) as Row | undefined);
  }

  /** `get` by a key, for a row that is read again and again, and that only this connection writes. Do not change the result. */
  lookUp<Row>(sql: string, key: string): Readonly<Row> | undefined {
    const rows = this.lookedUp.get(sql) ?? new Map<string, unknown>();
    const row = (rows.get(key) as Row | undefined) ?? this.get<Row>(sql, key);
    if (row) this.lookedUp.set(sql, rows.set(key, row));
    return row;
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.guarded(() => this.statement(sql).all(...values) as Row[]);
  }

  run(sql: string, ...values: SqlValue[]): { changes: number; lastInsertRowid: number } {
    const result = this.guarded(() => this.statement(sql).run(...values));
    return { changes: Number(result.changes), lastInsertRowid: Number(result.lastInsertRowid) };
  }

  exec(sql: string): void {
    this.lookedUp.clear();
    this.guarded(() => this.connection.exec(sql));
  }

  /** All or nothing. Inside another transaction it is simply part of that one. */
  transaction<T>(work: () => T): T {
    if (this.effects) return work();
    this.run("BEGIN IMMEDIATE");
    const effects: (() => void)[] = [];
    this.effects = effects;
    let result: T;
    try {
      result = work();
      this.run("COMMIT");
    } catch (error) {
      this.lookedUp.clear();
      if (this.connection.isTransaction) this.connection.exec("ROLLBACK");
      throw error;
    } finally {
      this.effects = undefined;
    }
    this.hooks.committed?.(this);
    for (const effect of effects) this.perform(effect);
    return result;
  }

  /** Reads that all see the same moment, whatever another process writes meanwhile. */
  snapshot<T>(work: () => T): T {
    if (this.connection.isTransaction) return work();
    this.run("BEGIN");
    try {
      return work();
    } finally {
      if (this.connection.isTransaction) this.run("ROLLBACK");
    }
  }

  /** Inside a transaction: if the work throws, only its own changes and effects are undone. */
  savepoint(work: () => void): void {
    const effectsBefore = this.effects?.length;
    this.run("SAVEPOINT part");
    try {
      work();
    } catch (error) {
      if (this.connection.isTransaction) this.run("ROLLBACK TO part");
      this.effects?.splice(effectsBefore ?? 0);
      throw error;
    } finally {
      if (this.connection.isTransaction) this.run("RELEASE part");
    }
  }

  /** Runs once the current transaction has been committed, and never if it is rolled back. */
  afterCommit(effect: () => void): void {
    if (this.effects) this.effects.push(effect);
    else this.perform(effect);
  }

  /** Resolves once all that has been committed would survive a power cut. The loop does not wait for the disk. */
  async sync(): Promise<void> {
    try {
      // SQLite holds no lock on this file, and syncs by itself whatever it moves out of it.
      const log = await open(`${this.path}-wal`, "r+");
      await log.datasync().finally(() => log.close());
    } catch (error) {
      throw storageFailed(this.path, messageOf(error));
    }
  }

  /** Moves all that the write-ahead log holds into the main file. Closing does not, while statements are cached. */
  emptyLog(): void {
    this.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  /** Reads the whole file, and says what is wrong with it. */
  firstFault(): string | undefined {
    const verdict = this.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    return verdict === "ok" ? undefined : verdict;
  }

  close(): void {
    this.connection.close();
  }

  private perform(effect: () => void): void {
    try {
      effect();
    } catch (error) {
      if (!this.hooks.effectFailed) throw error;
      this.hooks.effectFailed(error);
    }
  }

  private statement(sql: string): StatementSyncInstance {
    if (!/^\s*SELECT\b/.test(sql)) this.lookedUp.clear();
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.connection.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (isDamage(error)) this.hooks.damaged?.();
      throw unwritable.has(sqliteCode(error)) ? storageFailed(this.path, messageOf(error)) : error;
    }
  }
}

/** SQLite's primary result code, or 0 for any other error. */
export function sqliteCode(error: unknown): number {
  const { errcode, sqliteCode } = Object(error) as { errcode?: number; sqliteCode?: number };
  const code = errcode ?? sqliteCode ?? codesByMessage.find(([words]) => words.test(messageOf(error)))?.[1];
  return (code ?? 0) & 0xff;
}

/** Whether SQLite found the file corrupt, or not a database at all. */
export function isDamage(error: unknown): boolean {
  return [11, 26].includes(sqliteCode(error));
}

/** Whether the fault is the store's (full, busy, locked, out of memory, damaged), and not that of what it was given. */
export function isStoreFailure(error: unknown): boolean {
  return hasCode(error, "STORAGE_FAILED") || isDamage(error) || [5, 6, 7].includes(sqliteCode(error));
}
