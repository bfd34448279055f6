import { AgentdError, type ConversationItem } from "@agentd/protocol";
import { Listeners } from "@agentd/protocol/wire";
import type { Summary } from "../../../agents/transcripts/reader.ts";
import type { Database, SqlValue } from "../../../store/database.ts";
import { isDamage } from "../../../store/database.ts";
import { type Direction, orderOf, type Span } from "../../../store/span.ts";
import { BundleReader, type Shelved } from "./bundles.ts";
import { adoptCopy, copyIndex, openIndex, placesPerConversation, removeIndex, tagOf } from "./schema.ts";
import { WordIndex } from "./word-index.ts";

export interface IndexedConversation {
  id: number;
  store: string;
  /** An agent's id, or the name of one of agentd's own stores. */
  reader: string;
  /** In agentd's own stores, the thread's key. */
  nativeId: string;
  status: "present" | "gone" | "forgotten";
  path: string;
  /** Null until the source has been read to its end. */
  stamp: string | null;
  revision: number;
  epoch: number;
  summary: Summary;
}

export interface UnknownRecords {
  reader: string;
  type: string;
  count: number;
}

export interface PlacedItem {
  place: number;
  item: ConversationItem;
}

export interface IndexedPrompt {
  place: number;
  id: string;
  opening: string;
}

/** The daemon's view of the index, which only the indexer writes. */
export class HistoryIndex {
  /** It was found damaged, and is empty now. */
  readonly wiped = new Listeners();
  readonly words: WordIndex = new WordIndex(this);
  private connection: Database | undefined;
  private bundles: BundleReader | undefined;

  constructor(
    readonly path: string,
    private readonly redact: (text: string) => string,
  ) {}

  /** Another id means that it was built anew. */
  get id(): string {
    return this.orNone<{ index_id: string }>("SELECT index_id FROM counters")[0]?.index_id ?? "";
  }

  conversation(id: number): IndexedConversation | undefined {
    return this.conversations("id = ?", id)[0];
  }

  /** Every copy of one conversation that has been read, the latest first. */
  find(reader: string, nativeId: string): IndexedConversation[] {
    const read = "native_id = ? AND reader = ? AND revision > 0";
    return this.conversations(`${read} ORDER BY summary ->> 'updatedAt' DESC`, nativeId, reader);
  }

  /** The one of those that is still there. */
  present(reader: string, nativeId: string | undefined): IndexedConversation | undefined {
    return nativeId ? this.find(reader, nativeId).find(({ status }) => status === "present") : undefined;
  }

  changedSince(revision: number, limit: number): IndexedConversation[] {
    return this.conversations("revision > ? ORDER BY revision LIMIT ?", revision, limit);
  }

  stores(): string[] {
    const sql = "SELECT DISTINCT store FROM conversations WHERE status = 'present'";
    return this.orNone<{ store: string }>(sql).map((row) => row.store);
  }

  /** All that conversations name. */
  directories(): string[] {
    const sql = "SELECT DISTINCT summary ->> 'cwd' AS cwd FROM conversations WHERE cwd IS NOT NULL";
    return this.all<{ cwd: string }>(sql).map(({ cwd }) => cwd);
  }

  presentIds(): Set<string> {
    const sql = "SELECT native_id FROM conversations WHERE status = 'present'";
    return new Set(this.orNone<{ native_id: string }>(sql).map((row) => row.native_id));
  }

  count(): number {
    return this.orNone<{ n: number }>("SELECT count(*) n FROM conversations WHERE status = 'present'")[0]?.n ?? 0;
  }

  problems(limit: number): string[] {
    const sql = "SELECT path, problem FROM conversations WHERE problem IS NOT NULL ORDER BY revision DESC LIMIT ?";
    return this.orNone<{ path: string; problem: string }>(sql, limit).map(({ path, problem }) => `${path}: ${problem}`);
  }

  /** Whether every record of a conversation has been read. */
  isWhole({ id, stamp }: IndexedConversation): boolean {
    const sql = "SELECT 1 FROM conversations WHERE id = ? AND problem IS NULL";
    return stamp !== null && this.all(sql, id).length > 0;
  }

  /** When a conversation's sub-agents were last at work, in epoch milliseconds. Zero without any. */
  subAgentsAt({ reader, nativeId, summary }: IndexedConversation): number {
    const sql = `WITH RECURSIVE family (name, at) AS (
                   SELECT ?2, ?3 UNION
                   SELECT native_id, summary ->> 'updatedAt' FROM conversations, family WHERE parent = family.name AND reader = ?1)
                 SELECT max(at) AS at FROM family`;
    return Date.parse(this.all<{ at: string }>(sql, reader, nativeId, summary.subAgentsAt ?? "")[0]?.at ?? "") || 0;
  }

  /** The types of record that the readers did not understand, the commonest first. */
  unknownRecords(): UnknownRecords[] {
    return this.orNone(`SELECT reader, key AS type, sum(value) AS count FROM conversations, json_each(summary, '$.unknown')
                     WHERE instr(summary, '"unknown":') GROUP BY reader, key ORDER BY count DESC, key`);
  }

  itemsIn([from, to]: Span, limit: number, direction: Direction = "backwards"): PlacedItem[] {
    return this.items(`place >= ? AND place < ? ORDER BY place ${orderOf(direction)} LIMIT ?`, from, to, limit);
  }

  itemAt(place: number): ConversationItem | undefined {
    return this.items("place = ?", place)[0]?.item;
  }

  placesChangedSince(conversation: number, revision: number): number[] {
    const sql = `SELECT place FROM bundles JOIN items ON bundle = bundles.id
                 WHERE conversation = ? AND revision > ? ORDER BY place`;
    return this.all<{ place: number }>(sql, conversation, revision).map((row) => row.place);
  }

  promptsIn([from, to]: Span, limit: number, direction: Direction): IndexedPrompt[] {
    const sql = `SELECT place, id, opening FROM items INDEXED BY prompts_in_order
                 WHERE opening IS NOT NULL AND place >= ? AND place < ? ORDER BY place ${orderOf(direction)} LIMIT ?`;
    return this.all(sql, from, to, limit);
  }

  placeOfPrompt(conversation: number, id: string): number | undefined {
    const sql = "SELECT place FROM items WHERE tag = ? AND id = ?";
    return this.all<{ place: number }>(sql, tagOf(conversation, id), id)[0]?.place;
  }

  /** The conversations with these native ids, newest first. */
  idsOf(nativeIds: string[]): number[] {
    const sql = "SELECT c.id FROM json_each(?) JOIN conversations c ON native_id = value ORDER BY c.id DESC";
    return this.all<{ id: number }>(sql, JSON.stringify(nativeIds)).map((row) => row.id);
  }

  /** How a conversation's copy stands, if the indexer has been told of one. */
  copyOf(conversation: number): { isCurrent: boolean; isFuller: boolean } | undefined {
    const [row] = this.orNone<{ current: number; fuller: number }>(
      `SELECT copies.revision = c.revision AS current, fuller_until IS NOT NULL AS fuller
       FROM copies JOIN conversations c ON c.id = conversation WHERE conversation = ?`,
      conversation,
    );
    return row && { isCurrent: row.current === 1, isFuller: row.fuller === 1 };
  }

  /** The native ids of the conversations whose copy is up to date. */
  copiedIds(): Set<string> {
    const sql = `SELECT native_id FROM copies JOIN conversations c ON c.id = conversation AND c.revision = copies.revision`;
    return new Set(this.orNone<{ native_id: string }>(sql).map((row) => row.native_id));
  }

  /** Makes sure that there is an index of this version. */
  ensure(): Database {
    this.connection ??= openIndex(this.path);
    return this.connection;
  }

  /** An indexer that is killed while it waits for a mount never runs again, but may keep its locks until that answers. */
  async escapeLocks(): Promise<void> {
    await copyIndex(this.path);
    this.close();
    adoptCopy(this.path);
  }

  wipe(): void {
    this.close();
    removeIndex(this.path);
    this.wiped.emit();
  }

  close(): void {
    this.connection?.close();
    this.connection = undefined;
    this.bundles = undefined;
  }

  private conversations(condition: string, ...values: SqlValue[]): IndexedConversation[] {
    return this.orNone<Omit<IndexedConversation, "summary"> & { summary: string }>(
      `SELECT id, store, reader, native_id AS nativeId, status, path, stamp, revision, epoch, summary
       FROM conversations WHERE ${condition}`,
      ...values,
    ).map((row) => ({ ...row, summary: JSON.parse(this.redact(row.summary)) }));
  }

  private items(condition: string, ...values: SqlValue[]): PlacedItem[] {
    return this.reading((db) =>
      db.snapshot(() => {
        this.bundles ??= new BundleReader(db);
        const { bundles } = this;
        return db
          .all<Shelved & { place: number }>(`SELECT place, bundle, line FROM items WHERE ${condition}`, ...values)
          .map((row) => ({ place: row.place, item: JSON.parse(this.redact(bundles.jsonAt(row))) }));
      }),
    );
  }

  /** For what a user asked, where no rows would be a wrong answer. */
  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.reading((db) => db.all<Row>(sql, ...values));
  }

  /** For what is asked again as the index fills. */
  private orNone<Row>(sql: string, ...values: SqlValue[]): Row[] {
    try {
      return this.all(sql, ...values);
    } catch (error) {
      if (error instanceof IndexDamaged) return [];
      throw error;
    }
  }

  private reading<T>(work: (db: Database) => T): T {
    try {
      return work(this.ensure());
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.wipe();
      throw new IndexDamaged();
    }
  }
}

export class IndexDamaged extends AgentdError {
  constructor() {
    super("INTERNAL", "The history index was damaged, and is being built anew. No conversation is lost. Try again.");
  }
}

export function wholeOf(conversation: number): Span {
  return [conversation * placesPerConversation, (conversation + 1) * placesPerConversation];
}
