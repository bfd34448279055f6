import type { ThreadTurn, Transport, Turn } from "@agentd/protocol";
import { startOf } from "../base/text.ts";
import type { AcpConversations } from "./acp-conversations.ts";
import type { Database, SqlValue } from "./database.ts";
import type { EventLog } from "./event-log.ts";
import type { Paged } from "./page.ts";
import { pageOf } from "./page.ts";

export interface TurnRecord extends Omit<ThreadTurn, "reply"> {
  transport?: Transport;
  /** Over ACP, the id of the conversation item that holds its prompt. */
  firstItem?: string;
}

export type TurnStart = Omit<TurnRecord, "number" | "endedAt" | "outcome" | "error" | "cause" | "resetsAt">;
export type TurnEnd = Omit<Turn, "number">;

/** Over ACP, the ids of the conversation's items that hold it. A copy of a long one would hold up the loop. */
export type Reply = string | string[];

interface Row {
  thread: string;
  number: number;
  record: string;
}

const previewLength = 2000;

/** Each thread's turns, numbered from 1. At most one is running. Change them within `threads.changing`. */
export class TurnStore {
  constructor(private readonly deps: { db: Database; events: EventLog; conversations: AcpConversations }) {}

  find(thread: string, number: number): TurnRecord | undefined {
    return this.select("WHERE thread = ? AND number = ?", thread, number)[0];
  }

  running(thread: string): TurnRecord | undefined {
    return this.select("WHERE thread = ? AND outcome IS NULL", thread)[0];
  }

  ofPrompt(promptId: string): TurnRecord | undefined {
    return this.select("WHERE prompt_id = ?", promptId)[0];
  }

  of(thread: string): TurnRecord[] {
    return this.after(thread, 0);
  }

  after(thread: string, number: number): TurnRecord[] {
    return this.select("WHERE thread = ? AND number > ? ORDER BY number", thread, number);
  }

  /** With the one that runs. */
  endedSince(thread: string, time: string): ThreadTurn[] {
    return this.select(
      "WHERE thread = ? AND coalesce(record ->> 'endedAt' >= ?, TRUE) ORDER BY number",
      thread,
      time,
    ).map(shown);
  }

  page(thread: string, after: number): Paged<ThreadTurn> {
    return pageOf(after, (last, limit) =>
      this.select("WHERE thread = ? AND number > ? ORDER BY number LIMIT ?", thread, last, limit).map((turn) => [
        turn.number,
        { ...shown(turn), reply: this.reply(turn) },
      ]),
    );
  }

  reply({ thread, number }: TurnRecord): string | undefined {
    const sql = "SELECT reply FROM turns WHERE thread = ? AND number = ?";
    const stored = this.deps.db.get<{ reply: string | null }>(sql, thread, number)?.reply;
    const reply: Reply | undefined = stored ? JSON.parse(stored) : undefined;
    return Array.isArray(reply) ? this.deps.conversations.textOf(thread, reply) : reply;
  }

  begin(start: TurnStart): TurnRecord {
    const turn = { ...start, ...previewOf(start.prompt), number: this.nextNumber(start.thread) };
    const { thread, number, ...record } = turn;
    this.deps.db.run(
      "INSERT INTO turns (thread, number, record) VALUES (?, ?, ?)",
      thread,
      number,
      JSON.stringify(record),
    );
    this.deps.events.publish({ type: "turn.started", key: thread, turn: shown(turn) });
    return turn;
  }

  /** For a prompt that was learnt of only once its turn had begun. */
  givePrompt(turn: TurnRecord, given: Pick<TurnRecord, "prompt" | "promptId" | "startedBy">): void {
    this.save({ ...turn, ...given, ...previewOf(given.prompt) });
  }

  end(thread: string, end: TurnEnd): TurnRecord | undefined {
    const running = this.running(thread);
    if (!running) return undefined;
    const turn = { ...running, ...end };
    this.save(turn);
    this.deps.events.publish({ type: "turn.ended", key: thread, turn: { ...end, number: turn.number } });
    return turn;
  }

  keepReply({ thread, number }: TurnRecord, reply: Reply): void {
    // As JSON, because SQLite's text ends at a NUL.
    this.deps.db.run(
      "UPDATE turns SET reply = ? WHERE thread = ? AND number = ?",
      JSON.stringify(reply),
      thread,
      number,
    );
  }

  keepChanges(thread: string, number: number, changes: TurnRecord["changes"]): void {
    const turn = this.find(thread, number);
    if (turn) this.save({ ...turn, changes });
  }

  /** The running turn follows its agent into another conversation. Returns its number there. */
  moveRunning(from: string, to: string): number | undefined {
    const number = this.nextNumber(to);
    const sql = "UPDATE turns SET thread = ?, number = ? WHERE thread = ? AND outcome IS NULL";
    return this.deps.db.run(sql, to, number, from).changes > 0 ? number : undefined;
  }

  private nextNumber(thread: string): number {
    const sql = "SELECT max(number) AS last FROM turns WHERE thread = ?";
    return (this.deps.db.get<{ last: number | null }>(sql, thread)?.last ?? 0) + 1;
  }

  private save({ thread, number, ...record }: TurnRecord): void {
    this.deps.db.run(
      "UPDATE turns SET record = ? WHERE thread = ? AND number = ?",
      JSON.stringify(record),
      thread,
      number,
    );
  }

  private select(sqlAfterFrom: string, ...values: SqlValue[]): TurnRecord[] {
    return this.deps.db
      .all<Row>(`SELECT thread, number, record FROM turns ${sqlAfterFrom}`, ...values)
      .map(({ thread, number, record }) => ({ thread, number, ...JSON.parse(record) }));
  }
}

function previewOf(text: string | undefined): Pick<TurnRecord, "prompt" | "truncated"> {
  if (text === undefined) return {};
  return { prompt: startOf(text, previewLength), truncated: text.length > previewLength || undefined };
}

function shown(turn: TurnRecord): ThreadTurn {
  const { thread, number, startedBy, promptId, prompt, truncated, startedAt } = turn;
  const { endedAt, outcome, error, cause, resetsAt, changes } = turn;
  return {
    ...{ thread, number, startedBy, promptId, prompt, truncated, startedAt },
    ...{ endedAt, outcome, error, cause, resetsAt, changes },
  };
}
