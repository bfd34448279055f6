import type { ThreadRequest, WaitingFor } from "@agentd/protocol";
import type { Database } from "./database.ts";
import type { EventLog } from "./event-log.ts";
import type { Paged } from "./page.ts";
import { pageOf } from "./page.ts";
import type { ThreadRecord } from "./thread-record.ts";

export type Ruling = Pick<ThreadRequest, "decision" | "decidedBy" | "rule" | "always" | "answer">;

interface Row {
  ordinal: number;
  thread: string;
  turn: number | null;
  asked: string;
  ruling: string | null;
  opened_at: string;
  closed_at: string | null;
}

const isOpen = "thread = ? AND closed_at IS NULL";

/** All that agents have asked. A thread has at most one open request. Change them within `threads.changing`. */
export class RequestStore {
  constructor(private readonly deps: { db: Database; events: EventLog }) {}

  page(filter: { thread?: string; since?: string }, after: number): Paged<ThreadRequest> {
    const { thread, since = "" } = filter;
    const sql = `SELECT * FROM requests WHERE ${thread ? "thread = ?1" : "?1 IS NULL"}
                 AND opened_at >= ?2 AND ordinal > ?3 ORDER BY ordinal LIMIT ?4`;
    return pageOf(after, (last, limit) =>
      this.deps.db.all<Row>(sql, thread ?? null, since, last, limit).map((row) => [row.ordinal, fromRow(row)]),
    );
  }

  /** The newest first. They can be large, so each is read when it is wanted. */
  *latest(limit: number): Generator<ThreadRequest> {
    const sql = "SELECT * FROM requests WHERE ordinal < ? ORDER BY ordinal DESC LIMIT 1";
    for (let left = limit, before = Number.MAX_SAFE_INTEGER; left > 0; left--) {
      const row = this.deps.db.get<Row>(sql, before);
      if (!row) return;
      before = row.ordinal;
      yield fromRow(row);
    }
  }

  allOpen(): ThreadRequest[] {
    return this.deps.db.all<Row>("SELECT * FROM requests WHERE closed_at IS NULL").map(fromRow);
  }

  /** Closes whichever was open. */
  open({ key, turn }: ThreadRecord, asked: WaitingFor, at: string): ThreadRequest {
    this.close(key, at);
    const request = this.insert(key, turn, asked, at);
    this.deps.events.publish({ type: "request.opened", key, request });
    return request;
  }

  /** More has become known of the open one. */
  revise(key: string, asked: WaitingFor): void {
    this.deps.db.run(`UPDATE requests SET asked = ? WHERE ${isOpen}`, JSON.stringify(asked), key);
  }

  /** Stored before the agent is told, so that no approval is without its record. It counts once the request closes. */
  intend(key: string, id: string, ruling: Ruling | undefined): void {
    const sql = `UPDATE requests SET ruling = ? WHERE ${isOpen} AND asked ->> 'id' = ?`;
    this.deps.db.run(sql, ruling ? JSON.stringify(ruling) : null, key, id);
  }

  /** For a request that has ended otherwise before its ruling reached the agent. */
  retract(key: string, id: string): void {
    this.deps.db.run("UPDATE requests SET ruling = NULL WHERE thread = ? AND asked ->> 'id' = ?", key, id);
  }

  close(key: string, at: string): void {
    const row = this.deps.db.get<Row>(`UPDATE requests SET closed_at = ? WHERE ${isOpen} RETURNING *`, at, key);
    if (row) this.deps.events.publish({ type: "request.closed", key, request: fromRow(row) });
  }

  /** One that was answered as it was asked, so that the thread never waited. */
  record({ key, turn }: ThreadRecord, asked: WaitingFor, ruling: Ruling, at: string): void {
    const request = this.insert(key, turn, asked, at, ruling);
    this.deps.events.publish({ type: "request.opened", key, request: { ...asked, thread: key, turn, openedAt: at } });
    this.deps.events.publish({ type: "request.closed", key, request });
  }

  moveOpen(from: string, to: string, turn: number | undefined): void {
    this.deps.db.run(`UPDATE requests SET thread = ?, turn = ? WHERE ${isOpen}`, to, turn ?? null, from);
  }

  private insert(
    thread: string,
    turn: number | undefined,
    asked: WaitingFor,
    at: string,
    ruling?: Ruling,
  ): ThreadRequest {
    const row = this.deps.db.get<Row>(
      "INSERT INTO requests (thread, turn, opened_at, closed_at, ruling, asked) VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
      thread,
      turn ?? null,
      at,
      ruling ? at : null,
      ruling ? JSON.stringify(ruling) : null,
      JSON.stringify(asked),
    );
    return fromRow(row as Row);
  }
}

function fromRow({ thread, turn, asked, ruling, opened_at: openedAt, closed_at: closedAt }: Row): ThreadRequest {
  const open: ThreadRequest = { ...JSON.parse(asked), thread, turn: turn ?? undefined, openedAt };
  return closedAt === null ? open : { ...open, closedAt, ...(ruling ? JSON.parse(ruling) : { decision: "withdrawn" }) };
}
