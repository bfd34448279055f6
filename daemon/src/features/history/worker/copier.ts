import type { ConversationItem } from "@agentd/protocol";
import { sizeOf } from "../../../base/file-lines.ts";
import type { Database } from "../../../store/database.ts";
import { BundleReader, type Shelved } from "../index/bundles.ts";
import { covers, type Original, outlineOf, revised, revisionOf, timesIn } from "./copy-comparison.ts";
import { extendCopy, itemsOfCopy, replaceCopy } from "./copy-files.ts";

interface Row {
  epoch: number;
  revision: number;
  summary: string;
  problem: string | null;
  undone: string | null;
  passedOver: string | null;
}

interface Followed {
  epoch: number;
  revision: number;
  bytes: number;
  fullerUntil: string | null;
  undone: string | null;
}

/** Keeps copies in step with their conversations. A copy follows a rewind, but never a loss. */
export class Copier {
  constructor(private readonly db: Database) {}

  pathOf(conversation: number): string | undefined {
    return this.db.get<{ path: string }>("SELECT path FROM copies WHERE conversation = ?", conversation)?.path;
  }

  /** The copies that hold nothing but what is indexed already. */
  redundant(): Set<string> {
    const rows = this.db.all<{ path: string }>("SELECT path FROM copies WHERE fuller_until IS NULL");
    return new Set(rows.map(({ path }) => path));
  }

  /** The copy no longer follows it. */
  release(conversation: number): void {
    this.db.run("DELETE FROM copies WHERE conversation = ?", conversation);
  }

  /** Returns whether the copy holds more than the conversation does. */
  update(conversation: number, path: string): boolean {
    const { db } = this;
    const sql = `SELECT epoch, revision, summary, problem, reading ->> 'undone' AS undone, reading ->> 'passedOver' AS passedOver
                 FROM conversations WHERE id = ? AND status = 'present'`;
    const original = db.get<Row>(sql, conversation);
    if (!original) return true;
    const last = db.get<Followed>(
      "SELECT epoch, revision, bytes, fuller_until AS fullerUntil, undone FROM copies WHERE path = ? AND conversation = ?",
      path,
      conversation,
    );
    const hasOnlyGrown = last?.epoch === original.epoch && last.bytes > 0 && last.bytes === sizeOf(path);
    const goesOn = hasOnlyGrown && !this.mayLackLess(conversation, original, last);
    const fullerUntil = goesOn ? last.fullerUntil : this.renew(conversation, original, path);
    if (goesOn) extendCopy(path, laterThan(fullerUntil, this.linesOf(conversation, last.revision)));
    db.run(
      "REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?)",
      ...[path, conversation, original.epoch, original.revision, sizeOf(path), fullerUntil, original.undone],
    );
    return fullerUntil !== null;
  }

  /** An agent may shorten its file before it records the rewind, and turns that were lost may come back. */
  private mayLackLess(conversation: number, { undone }: Row, last: Followed): boolean {
    if (last.fullerUntil === null) return false;
    for (const { kind, at } of parsed(this.linesOf(conversation, last.revision))) {
      if (kind === "user" && at !== undefined && at <= last.fullerUntil) return true;
    }
    return undone !== last.undone;
  }

  /** Writes the copy anew or, if that would lose something, marks that, adds to it and returns the time at which it ended. */
  private renew(conversation: number, { summary, problem, undone, passedOver }: Row, path: string): string | null {
    const copy = outlineOf(itemsOfCopy(path));
    if (copy.length === 0) {
      if (!this.linesOf(conversation).next().done) replaceCopy(path, this.linesOf(conversation));
      return null;
    }
    const original: Original = {
      outline: outlineOf(parsed(this.linesOf(conversation))),
      summary: JSON.parse(summary),
      isDamaged: problem !== null,
      undone: JSON.parse(undone ?? "[]"),
      passedOver: JSON.parse(passedOver ?? "[]"),
    };
    if (covers(original, copy)) {
      replaceCopy(path, this.linesOf(conversation));
      return null;
    }
    const revision = revisionOf(original, copy);
    const end = timesIn(copy.filter(({ id }) => !revision.dropped.has(id))).at(-1) ?? "";
    replaceCopy(path, written(revised(itemsOfCopy(path), revision)));
    extendCopy(path, laterThan(end, this.linesOf(conversation)));
    return end;
  }

  private *linesOf(conversation: number, afterRevision = 0): Generator<string> {
    const bundles = new BundleReader(this.db);
    const sql = `SELECT bundle, line FROM bundles JOIN items ON bundle = bundles.id
                 WHERE conversation = ? AND revision > ? ORDER BY place`;
    for (const row of this.db.all<Shelved>(sql, conversation, afterRevision)) yield bundles.jsonAt(row);
  }
}

/** An id that is only a line's number may be that of another item in the part that was lost. */
function* laterThan(time: string | null, lines: Iterable<string>): Generator<string> {
  if (time === null) return yield* lines;
  for (const item of parsed(lines)) {
    if ((item.at ?? "") > time) yield JSON.stringify({ ...item, id: item.id.replace(/^line-/, `${item.at}/line-`) });
  }
}

function* parsed(lines: Iterable<string>): Generator<ConversationItem> {
  for (const line of lines) yield JSON.parse(line);
}

function* written(items: Iterable<ConversationItem>): Generator<string> {
  for (const item of items) yield JSON.stringify(item);
}
