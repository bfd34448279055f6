import { setImmediate as nextTurn } from "node:timers/promises";
import { limits, type Result, type Tokens } from "@agentd/protocol";
import type { HistoryIndex } from "./history-index.ts";
import { quarterMs } from "./schema.ts";

/** What one model was asked, in some part of the history. */
export interface ModelSum extends Tokens {
  model: string;
  cost: number | null;
  /** How many of the calls have no price. */
  unpriced: number;
}

export interface Spender {
  id: number;
  reader: string;
  nativeId: string;
  parent: string | null;
  cwd: string | null;
}

/** Each takes the loop a few milliseconds. */
const [conversationsAtATime, callsAtATime] = [40, 500];

const tokens = "input, cacheRead, cacheWrite, output";
const totals = `total(input) AS input, total(cacheRead) AS cacheRead, total(cacheWrite) AS cacheWrite,
                total(output) AS output, sum(cost) AS cost, total(unpriced) AS unpriced`;

/** Reads the calls to models that the indexer has counted. */
export class Spending {
  constructor(private readonly index: Pick<HistoryIndex, "all">) {}

  /** By model, and by an agent, a conversation or the start of a quarter of an hour. A slice of the history at a time. */
  async *sums<Part extends "reader" | "conversation" | "at">(
    part: Part,
    sinceMs: number,
    only?: number[],
  ): AsyncGenerator<(ModelSum & { part: Part extends "reader" ? string : number })[]> {
    const calls = [...new Set(only)];
    for (let from = 0; from < calls.length; from += callsAtATime) {
      yield this.index.all(
        `SELECT ${part} AS part, model, ${totals} FROM (
           SELECT conversation, model, at - at % ${quarterMs} AS at, ${tokens}, cost, cost IS NULL AS unpriced
           FROM calls WHERE id IN (SELECT value FROM json_each(?2)) AND counted AND calls.at >= ?1
         ) JOIN conversations ON id = conversation GROUP BY part, model`,
        sinceMs,
        JSON.stringify(calls.slice(from, from + callsAtATime)),
      );
      await nextTurn();
    }
    if (only) return;
    const [{ last = 0 } = {}] = this.index.all<{ last: number }>("SELECT max(id) AS last FROM conversations");
    for (let from = 0; from <= last; from += conversationsAtATime) {
      yield this.index.all(
        `SELECT ${part} AS part, model, ${totals} FROM (
           SELECT * FROM sums WHERE conversation BETWEEN ?3 AND ?4 AND at >= ?2
           UNION ALL
           SELECT conversation, model, at, ${tokens}, cost, cost IS NULL FROM calls WHERE counted AND at >= ?1 AND at < ?2
             AND conversation IN (SELECT conversation FROM sums WHERE conversation BETWEEN ?3 AND ?4 AND at = ?2 - ${quarterMs})
         ) JOIN conversations ON id = conversation GROUP BY part, model`,
        ...[sinceMs, Math.ceil(sinceMs / quarterMs) * quarterMs, from, from + conversationsAtATime - 1],
      );
      await nextTurn();
    }
  }

  /** One page. It goes by conversation, so that those which have spent nothing since then are not read. */
  ids(sinceMs: number, [conversation = 0, id = 0]: number[] = []): Result<"usage/calls"> {
    const rows = this.index.all<{ conversation: number; id: number }>(
      `SELECT conversation, id FROM calls
       WHERE conversation IN (SELECT conversation FROM sums WHERE conversation >= ?2 AND at > ?1 - ${quarterMs})
         AND (conversation > ?2 OR id > ?3) AND counted AND at >= ?1
       ORDER BY conversation, id LIMIT ${limits.callIds}`,
      ...[sinceMs, conversation, id],
    );
    const last = rows[limits.callIds - 1];
    return { calls: rows.map((row) => row.id), more: last && [last.conversation, last.id] };
  }

  /** The conversation that one counts for: itself, or the one that its sub-agent works for. */
  spender(id: number): Spender | undefined {
    const select = "SELECT id, reader, native_id AS nativeId, parent, summary ->> 'cwd' AS cwd FROM conversations";
    const seen = new Set<number>();
    let [spender] = this.index.all<Spender>(`${select} WHERE id = ?`, id);
    while (spender?.parent) {
      seen.add(spender.id);
      const sql = `${select} WHERE reader = ? AND native_id = ? ORDER BY id DESC LIMIT 1`;
      const [above] = this.index.all<Spender>(sql, spender.reader, spender.parent);
      if (!above || seen.has(above.id)) break;
      spender = above;
    }
    return spender;
  }

  /** One conversation's calls and its sub-agents', oldest first. */
  callsOf(reader: string, nativeId: string, sinceMs: number): (ModelSum & { at: number })[] {
    return this.index.all(
      `WITH RECURSIVE family (member, name) AS (
         SELECT id, native_id FROM conversations WHERE native_id = ?2 AND reader = ?1
         UNION SELECT id, native_id FROM conversations, family WHERE parent = family.name AND reader = ?1)
       SELECT model, at, ${tokens}, cost, cost IS NULL AS unpriced FROM family JOIN calls ON conversation = member
       WHERE counted AND at >= ?3 ORDER BY at`,
      ...[reader, nativeId, sinceMs],
    );
  }
}
