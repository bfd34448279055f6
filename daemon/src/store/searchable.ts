import type { Database } from "./database.ts";

export interface StampedThread {
  key: string;
  /** Differs whenever there is more to index. */
  stamp: string;
  at: string;
}

/** What the history indexer reads of the daemon's database, so that it can be searched. */
export class Searchable {
  constructor(private readonly db: Database) {}

  acpThreads(): StampedThread[] {
    return this.db.all(
      `SELECT key, last_activity_at AS at, concat_ws(':',
         (SELECT max(ordinal) FROM conversation_items WHERE thread = key),
         (SELECT max(number) FROM turns WHERE thread = key AND outcome IS NOT NULL)) AS stamp
       FROM threads WHERE key IN (SELECT DISTINCT thread FROM conversation_items)`,
    );
  }

  /** The threads that ran in a terminal and have a prompt or a last screen, except for those of some agents. */
  terminalThreads(except: string[]): StampedThread[] {
    return this.db.all(
      `SELECT key, last_activity_at AS at,
         concat_ws(':', (SELECT max(ordinal) FROM prompts WHERE thread = key), record ->> '$.exit.at') AS stamp
       FROM threads WHERE key IN (SELECT thread FROM prompts UNION SELECT thread FROM last_screens)
         AND (record ->> 'transport' = 'terminal' OR key IN (SELECT thread FROM last_screens WHERE whole_text IS NOT NULL))
         AND agent NOT IN (SELECT value FROM json_each(?))`,
      JSON.stringify(except),
    );
  }

  promptsAfter(key: string, ordinal: number, limit: number): { ordinal: number; text: string }[] {
    const sql = `SELECT ordinal, text FROM prompts JOIN prompt_texts USING (id)
                 WHERE thread = ? AND ordinal > ? ORDER BY ordinal LIMIT ?`;
    return this.db
      .all<{ ordinal: number; text: string }>(sql, key, ordinal, limit)
      .map((row) => ({ ...row, text: JSON.parse(row.text) }));
  }
}
