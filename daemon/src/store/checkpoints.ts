import type { Database, SqlValue } from "./database.ts";
import { isActive } from "./thread-queries.ts";

export type Doubt = "ungated" | "unwatchedStart" | "unwatchedEnd" | "overtaken" | "moved" | "company" | "running";

/** What is known of the files that changed while a turn ran. */
export interface Verdict {
  /** Those whose changes the edits in the agent's record account for. */
  named: string[];
  /** Those that the turn cannot have changed. */
  foreign: string[];
  /** Those that something else changed too, each with the blob that has only those changes. */
  mixed?: [path: string, blob: string][];
}

/** The checkpoints at the two ends of a turn. Without `turn`, it is the start of the thread's next. */
export interface Span {
  id: number;
  thread: string;
  turn?: number;
  /** The checkout. */
  root?: string;
  before?: string;
  after?: string;
  /** The user's HEAD when `after` was taken. */
  head?: string;
  /** When each was taken or failed, in epoch milliseconds. */
  from?: number;
  until?: number;
  /** Whether a prompt waited for `before`, and has had nothing else to wait for since. */
  isGate?: boolean;
  /** Why one of the two is missing. */
  problem?: string;
  doubt?: Doubt;
  /** The turns of other threads that ran there at the same time. */
  others?: { thread: string; before: string; after: string; foreign?: string[] }[];
  verdict?: Verdict;
  /** `kept` are the files that the undo left alone. */
  undone?: { at: number; kept: string[] };
}

type Details = Omit<Span, "id" | "thread" | "turn">;

const isUnfinished = "turn IS NOT NULL AND until IS NULL";

/** Which checkpoints belong to which turns, and which files each thread has changed. */
export class CheckpointStore {
  constructor(private readonly db: Database) {}

  find(id: number): Span | undefined {
    return this.select("WHERE id = ?", id)[0];
  }

  of(thread: string): Span[] {
    return this.select("WHERE thread = ? AND turn IS NOT NULL ORDER BY turn", thread);
  }

  /** An agent may open another conversation between a prompt's gate and its turn. */
  prepared(thread: string): Span | undefined {
    const sql = `WHERE turn IS NULL AND (thread = ?1 OR ?1 = (SELECT record ->> 'continuedAs' FROM threads WHERE key = thread))
                 ORDER BY record ->> 'from' DESC`;
    return this.select(sql, thread)[0];
  }

  unfinished(thread: string): Span[] {
    return this.select(`WHERE thread = ? AND ${isUnfinished} ORDER BY turn`, thread);
  }

  unfinishedIn(root: string): Span[] {
    return this.select(`WHERE root = ? AND ${isUnfinished}`, root);
  }

  /** Those whose last turn lacks its checkpoint, or has not been counted. */
  threadsWithWorkDue(): string[] {
    const sql = `SELECT DISTINCT c.thread FROM checkpoints c JOIN turns t ON t.thread = c.thread AND number = turn
                 WHERE outcome IS NOT NULL AND t.record -> 'changes' IS NULL AND (until IS NULL OR c.record -> 'after' IS NOT NULL)`;
    return this.db.all<{ thread: string }>(sql).map(({ thread }) => thread);
  }

  /** Other threads' in the same checkout, among them those whose turn is about to begin. */
  overlapping({ thread, root, from, until }: Span): Span[] {
    const sql =
      "WHERE root = ? AND thread <> ? AND record ->> 'from' < ? AND coalesce(until > ?, TRUE) AND (turn IS NOT NULL OR record ->> 'isGate')";
    return this.select(sql, root ?? null, thread, until ?? null, from ?? null);
  }

  prepare(thread: string, details: Details): void {
    const sql = `INSERT INTO checkpoints (thread, record) VALUES (?1, ?2)
                 ON CONFLICT (thread) WHERE turn IS NULL DO UPDATE SET record = ?2`;
    this.db.run(sql, thread, JSON.stringify(details));
  }

  assign(id: number, thread: string, turn: number): void {
    this.db.run("UPDATE checkpoints SET thread = ?, turn = ? WHERE id = ?", thread, turn, id);
  }

  add(thread: string, turn: number, details: Details): void {
    this.db.run(
      "INSERT INTO checkpoints (thread, turn, record) VALUES (?, ?, ?)",
      thread,
      turn,
      JSON.stringify(details),
    );
  }

  update(id: number, patch: Details): void {
    const row = this.db.get<{ record: string }>("SELECT record FROM checkpoints WHERE id = ?", id);
    const record = row && JSON.stringify({ ...JSON.parse(row.record), ...patch });
    if (record) this.db.run("UPDATE checkpoints SET record = ? WHERE id = ?", record, id);
  }

  /** The turns that ran beside it learn of it too. */
  judge(span: Span, verdict: Verdict): void {
    const { thread, before, after } = span;
    this.db.transaction(() => {
      this.update(span.id, { verdict });
      for (const { id, others } of verdict.foreign.length > 0 ? this.overlapping(span) : []) {
        const isIt = (other: Partial<Span>): boolean =>
          other.thread === thread && other.before === before && other.after === after;
        this.update(id, {
          others: others?.map((other) => (isIt(other) ? { ...other, foreign: verdict.foreign } : other)),
        });
      }
    });
  }

  remove(id: number): void {
    this.db.run("DELETE FROM checkpoints WHERE id = ?", id);
  }

  removePrepared(thread: string): void {
    this.db.run("DELETE FROM checkpoints WHERE thread = ? AND turn IS NULL", thread);
  }

  removeOlderThan(time: number): void {
    this.db.run(`DELETE FROM checkpoints WHERE NOT (${isUnfinished}) AND coalesce(until, record ->> 'from') < ?`, time);
  }

  /** Removes the oldest quarter of those that no turn is about to need. False if there are none. */
  removeOldest(): boolean {
    const spare = "FROM checkpoints WHERE until IS NOT NULL OR (turn IS NULL AND NOT record ->> 'isGate')";
    const sql = `DELETE FROM checkpoints WHERE id IN (
                   SELECT id ${spare} ORDER BY coalesce(until, record ->> 'from') LIMIT (SELECT count(*) / 4 + 1 ${spare}))`;
    return this.db.run(sql).changes > 0;
  }

  roots(): string[] {
    return this.column("SELECT DISTINCT root AS value FROM checkpoints WHERE root IS NOT NULL");
  }

  objectsIn(root: string): string[] {
    const spans = this.select("WHERE root = ?", root);
    const pairs = spans.flatMap((span) => [span, ...(span.others ?? [])]);
    const blobs = spans.flatMap(({ verdict }) => verdict?.mixed ?? []).map(([, blob]) => blob);
    return [...new Set([...pairs.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()), ...blobs])];
  }

  /** The checkouts that have lost a checkpoint since they were last `tidied`. */
  littered(): string[] {
    return this.column("SELECT root AS value FROM checkpoint_litter");
  }

  tidied(root: string): void {
    this.db.run("DELETE FROM checkpoint_litter WHERE root = ?", root);
  }

  keepPaths(thread: string, repository: string, paths: string[]): void {
    this.db.run("REPLACE INTO changed_paths VALUES (?, ?, ?)", thread, repository, JSON.stringify(paths));
  }

  /** By live thread of the same repository, the files that both have changed. */
  pathsInCommon(thread: string): Map<string, string[]> {
    const sql = `SELECT thread, paths FROM changed_paths JOIN threads ON key = thread
                 WHERE repository = (SELECT repository FROM changed_paths WHERE thread = ?1)
                   AND (thread = ?1 OR ${isActive} AND record ->> 'external' IS NOT TRUE)`;
    const rows = this.db.all<{ thread: string; paths: string }>(sql, thread);
    const lists = new Map(rows.map((row): [string, string[]] => [row.thread, JSON.parse(row.paths)]));
    const own = new Set(lists.get(thread));
    lists.delete(thread);
    const common = [...lists].map(([key, paths]): [string, string[]] => [key, paths.filter((path) => own.has(path))]);
    return new Map(common.filter(([, paths]) => paths.length > 0));
  }

  private column(sql: string): string[] {
    return this.db.all<{ value: string }>(sql).map(({ value }) => value);
  }

  private select(sqlAfterFrom: string, ...values: SqlValue[]): Span[] {
    const sql = `SELECT id, thread, turn, record FROM checkpoints ${sqlAfterFrom}`;
    return this.db
      .all<{ id: number; thread: string; turn: number | null; record: string }>(sql, ...values)
      .map(({ id, thread, turn, record }) => ({ ...JSON.parse(record), id, thread, turn: turn ?? undefined }));
  }
}
