import type { ConversationChange, ConversationItem } from "@agentd/protocol";
import { Listeners } from "@agentd/protocol/wire";
import type { Database } from "./database.ts";
import { type Direction, orderOf, type Span } from "./span.ts";

export interface StoredItem {
  /** Grows with each new item, and stays the same when an item changes. */
  ordinal: number;
  item: ConversationItem;
}

export type ItemChange = Exclude<ConversationChange, { op: "reset" }>;
type Listener = (key: string, changes: ConversationChange[]) => void;

interface Row {
  ordinal: number;
  item: string;
  chunks: string | null;
}

const selectItems = `
  SELECT ordinal, item,
    (SELECT group_concat(text, ',' ORDER BY c.ordinal) FROM conversation_chunks c WHERE c.item = i.ordinal) AS chunks
  FROM conversation_items i`;

/** The stored conversation of everything that ran over ACP. Every item has an `at`. */
export class AcpConversations {
  private readonly changes = new Listeners<[key: string, changes: ConversationChange[]]>();

  constructor(private readonly db: Database) {}

  /** The first or the last few items of a span of ordinals. */
  items(key: string, [from, to]: Span, limit: number, direction: Direction): StoredItem[] {
    const sql = `${selectItems} WHERE thread = ? AND ordinal >= ? AND ordinal < ? ORDER BY ordinal ${orderOf(direction)} LIMIT ?`;
    return this.db.all<Row>(sql, key, from, to, limit).map(fromRow);
  }

  ordinalOf(key: string, id: string): number | undefined {
    const sql = "SELECT ordinal FROM conversation_items WHERE thread = ? AND id = ?";
    return this.db.get<{ ordinal: number }>(sql, key, id)?.ordinal;
  }

  /** Zero for a thread without items. */
  lastOrdinal(key: string): number {
    const sql = "SELECT max(ordinal) AS ordinal FROM conversation_items WHERE thread = ?";
    return this.db.get<{ ordinal: number | null }>(sql, key)?.ordinal ?? 0;
  }

  isEmpty(): boolean {
    return this.db.get("SELECT 1 FROM conversation_items") === undefined;
  }

  find(key: string, id: string): ConversationItem | undefined {
    const row = this.db.get<Row>(`${selectItems} WHERE thread = ? AND id = ?`, key, id);
    return row && fromRow(row).item;
  }

  /** The text of a message that is spread over these items. Undefined if one of them is lost. */
  textOf(key: string, ids: string[]): string | undefined {
    const texts = ids.map((id) => this.find(key, id)).map((item) => (item?.kind === "agent" ? item.text : undefined));
    return texts.includes(undefined) ? undefined : texts.join("");
  }

  /** Calls back right after each commit, so a read followed by this in one tick misses and doubles nothing. */
  onChange(listener: Listener): () => void {
    return this.changes.add(listener);
  }

  write(key: string, changes: ItemChange[]): void {
    if (changes.length === 0) return;
    this.db.transaction(() => {
      for (const change of changes) {
        if (change.op === "put") this.put(key, change.item);
        else this.append(key, change.id, change.text);
      }
      this.db.afterCommit(() => this.changes.emit(key, changes));
    });
  }

  /** Folds a finished text's chunks into its item, which reads the same afterwards. */
  compact(key: string, id: string): void {
    const item = this.find(key, id);
    if (item) this.put(key, item);
  }

  /** Once the conversation holds what the terminal's earlier launches said, their text is not to be shown again. */
  supersedeTerminalText(key: string): void {
    this.db.run("UPDATE last_screens SET whole_text = '' WHERE thread = ?", key);
  }

  private put(key: string, item: ConversationItem): void {
    const stored = this.db.get<{ ordinal: number }>(
      `INSERT INTO conversation_items (thread, id, item) VALUES (?, ?, ?)
       ON CONFLICT (thread, id) DO UPDATE SET item = excluded.item RETURNING ordinal`,
      key,
      item.id,
      JSON.stringify(item),
    );
    if (stored) this.db.run("DELETE FROM conversation_chunks WHERE item = ?", stored.ordinal);
  }

  private append(key: string, id: string, text: string): void {
    this.db.run(
      "INSERT INTO conversation_chunks (item, text) SELECT ordinal, ? FROM conversation_items WHERE thread = ? AND id = ?",
      JSON.stringify(text),
      key,
      id,
    );
  }
}

function fromRow({ ordinal, item, chunks }: Row): StoredItem {
  const stored = JSON.parse(item) as ConversationItem;
  if (chunks !== null && "text" in stored) stored.text += (JSON.parse(`[${chunks}]`) as string[]).join("");
  return { ordinal, item: stored };
}
