import { type ConversationItem, totalTokens } from "@agentd/protocol";
import {
  type ModelCall,
  otherTypes,
  type Source,
  type Summary,
  type Transcript,
} from "../../../agents/transcripts/reader.ts";
import type { Database } from "../../../store/database.ts";
import { bounded, headline } from "./bounds.ts";
import { Ledger } from "./ledger.ts";
import { contextSizeOf } from "./prices.ts";
import { StoredItems } from "./stored-items.ts";
import { WordWriter } from "./word-writer.ts";

/** A tool call and its result mostly lie this close, and are then written once. */
const heldItems = 64;
const mostUnknownTypes = 20;
const mostSpans = 200;
const mostPassedOver = 200;

/** From and to, both included. */
export type Span = [string, string];

export interface Reading {
  summary: Summary;
  memo: Record<string, unknown>;
  /** That of the latest call. */
  model?: string;
  /** The times of what was rewound, which a copy may drop too. */
  undone?: Span[];
  /** The times of the messages in the user's role that are no prompts. */
  passedOver?: string[];
  skipped?: { first: string; count: number };
}

/** One conversation in the index while it is being changed. It lives within one transaction. */
export class StoredTranscript implements Transcript {
  /** For the log: what this read has passed over. */
  newlySkipped: string | undefined;
  /** To be flushed before the transaction ends. */
  readonly words: WordWriter;
  private readonly revision: number;
  private readonly reading: Reading;
  private readonly held = new Map<string, ConversationItem>();
  private readonly calls = new Map<string, ModelCall>();
  private readonly items: StoredItems;

  constructor(
    private readonly id: number,
    private readonly db: Database,
    private readonly redact: (text: string) => string,
  ) {
    this.revision = db.get<{ n: number }>("UPDATE counters SET revision = revision + 1 RETURNING revision n")?.n ?? 0;
    const stored = db.get<{ reading: string | null }>("SELECT reading FROM conversations WHERE id = ?", id)?.reading;
    this.reading = stored ? JSON.parse(stored) : { summary: {}, memo: {} };
    this.words = new WordWriter(db, id);
    this.items = new StoredItems({ db, words: this.words, redact }, id, this.revision);
  }

  get summary(): Summary {
    return this.reading.summary;
  }

  get memo(): Record<string, unknown> {
    return this.reading.memo;
  }

  put(item: ConversationItem): void {
    if (isEmpty(item)) return;
    const { summary } = this;
    if (item.kind === "user") summary.firstPrompt ??= headline(this.redact(item.text)) ?? item.attachments?.[0];
    if (item.at && item.kind !== "notice") {
      summary.createdAt ??= item.at;
      if (item.at > (summary.updatedAt ?? "")) summary.updatedAt = item.at;
    }
    this.held.set(item.id, bounded(item));
    if (this.held.size > heldItems) this.writeHeld(1);
  }

  get(id: string): ConversationItem | undefined {
    const held = this.held.get(id);
    const stored = held ? undefined : this.items.find(id);
    return stored ? JSON.parse(stored.json) : held;
  }

  count(call: ModelCall): void {
    if (call.isAside && call.at && call.at > (this.summary.subAgentsAt ?? "")) this.summary.subAgentsAt = call.at;
    const tokens = totalTokens(call);
    if (tokens === 0) return;
    this.calls.set(call.id, call);
    if (call.isAside) return;
    this.summary.contextUsed = tokens;
    this.reading.model = call.model;
  }

  rewindTo(idPrefix: string): void {
    this.writeHeld();
    const first = this.items.firstWith(idPrefix);
    if (!first) return;
    this.undone(this.items.timeAt(first), this.summary.updatedAt);
    this.removeFrom(first);
    if (!this.items.hasPrompt()) this.summary.firstPrompt = undefined;
  }

  /** Empties the objects in place, because a reader may be holding them. */
  restart(): void {
    this.held.clear();
    this.removeFrom(this.items.firstPlace + 1);
    this.reading.skipped = undefined;
    this.reading.undone = undefined;
    this.reading.passedOver = undefined;
    for (const notes of [this.summary, this.memo]) {
      for (const key of Object.keys(notes)) Reflect.deleteProperty(notes, key);
    }
  }

  undone(from: string | undefined, to: string | undefined): void {
    if (!from || !to) return;
    const spans = this.reading.undone ?? [];
    const last = spans.at(-1);
    if (!last || from < last[0] || from > last[1])
      this.reading.undone = [...spans, [from, to] satisfies Span].slice(-mostSpans);
    else if (to > last[1]) last[1] = to;
  }

  passOver(at: string | undefined): void {
    const { passedOver = [] } = this.reading;
    if (at && !passedOver.includes(at)) this.reading.passedOver = [...passedOver, at].slice(-mostPassedOver);
  }

  skipped(what: string): void {
    this.reading.skipped ??= { first: what, count: 0 };
    this.reading.skipped.count++;
    this.newlySkipped ??= what;
  }

  unknown(type: string): void {
    const counts = new Map(Object.entries(this.summary.unknown ?? {}));
    const given = type.replace(/[^\w./:$-]/g, "?").slice(0, 80) || "untyped";
    const name = counts.has(given) || counts.size < mostUnknownTypes ? given : otherTypes;
    this.summary.unknown = Object.fromEntries(counts.set(name, (counts.get(name) ?? 0) + 1));
  }

  /** `stamp` says that the source has been read to its end. `failure` lasts only until the next read. */
  save(source: Source, { stamp, failure }: { stamp?: string; failure?: string }): void {
    const facts = Object.entries(source.facts ?? {}).filter(([, value]) => value !== undefined);
    const modified = new Date(source.modifiedMs).toISOString();
    const summary: Summary = {
      createdAt: modified,
      updatedAt: modified,
      ...this.summary,
      ...Object.fromEntries(facts),
    };
    summary.title = headline(this.redact(summary.title ?? ""));
    summary.contextSize ??= contextSizeOf(this.reading.model);
    new Ledger(this.db).enter(this.id, [...this.calls.values()], source.modifiedMs);
    this.indexTitle(summary.title);
    this.writeHeld();
    this.items.flush();
    const { skipped } = this.reading;
    const skips =
      skipped && `${skipped.first}; skipped that${skipped.count > 1 ? ` and ${skipped.count - 1} more` : ""}`;
    this.db.run(
      `UPDATE conversations SET status = 'present', attempts = 0,
         native_id = ?, parent = ?, path = ?, stamp = ?, revision = ?, problem = ?, summary = ?, reading = ? WHERE id = ?`,
      summary.id ?? source.idPrefix,
      summary.parent ?? null,
      source.path,
      stamp ?? null,
      this.revision,
      failure ?? skips ?? null,
      this.redact(JSON.stringify(summary)),
      this.redact(JSON.stringify(this.reading)),
      this.id,
    );
  }

  /** Leaves only a row that says what became of it. Deleting a thread does not take back what it cost. */
  erase(status: "gone" | "forgotten"): void {
    this.removeFrom(this.items.firstPlace);
    if (status === "gone") new Ledger(this.db).remove(this.id);
    this.db.run(
      `UPDATE conversations SET status = ?, revision = ?, stamp = NULL, problem = NULL, summary = '{}', reading = NULL
       WHERE id = ?`,
      status,
      this.revision,
      this.id,
    );
  }

  private writeHeld(count = this.held.size): void {
    const left = this.held.size - count;
    for (const item of this.held.values()) {
      if (this.held.size === left) return;
      this.held.delete(item.id);
      this.items.write(item);
    }
  }

  private indexTitle(title: string | undefined): void {
    const sql = "SELECT summary ->> 'title' AS title FROM conversations WHERE id = ?";
    const before = this.db.get<{ title: string | null }>(sql, this.id)?.title ?? undefined;
    if (before === title) return;
    if (before) this.words.remove(this.items.firstPlace);
    if (title) this.words.add(this.items.firstPlace, "title", title);
  }

  private removeFrom(place: number): void {
    if (this.items.removeFrom(place)) this.db.run("UPDATE conversations SET epoch = epoch + 1 WHERE id = ?", this.id);
  }
}

function isEmpty(item: ConversationItem): boolean {
  if (item.kind === "tool" || (item.kind === "plan" && item.entries)) return false;
  return !item.text?.trim() && !(item.kind === "user" && item.attachments);
}
