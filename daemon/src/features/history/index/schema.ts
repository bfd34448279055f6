import { randomUUID } from "node:crypto";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { readersVersion } from "../../../agents/transcripts/reader.ts";
import { copyFile } from "../../../base/user-files.ts";
import { Database, isDamage } from "../../../store/database.ts";

/** Raise it when the tables change: the index is then built anew. */
const tablesVersion = 6;
const version = tablesVersion * 1000 + readersVersion;

/** An item's place is its conversation's id times this, plus its position. Position 0 is the title. */
export const placesPerConversation = 2 ** 24;

/** Only rewriting an FTS5 table takes words out of it for good, so there are many, each quick to rewrite. */
const conversationsPerShard = 512;

/** Usage is summed by the quarter of an hour, with one of which every time zone's day begins. */
export const quarterMs = 900_000;

const schema = `
CREATE TABLE counters (index_id TEXT NOT NULL, revision INTEGER NOT NULL);

-- Numbered oldest first, so that a search can start with the newest.
CREATE TABLE conversations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  store TEXT NOT NULL,
  name TEXT NOT NULL,
  reader TEXT NOT NULL,
  native_id TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'present' CHECK (status IN ('present', 'gone', 'forgotten')),
  -- The source's, once it has been read to its end.
  stamp TEXT,
  revision INTEGER NOT NULL DEFAULT 0,
  -- Goes up when items were taken away.
  epoch INTEGER NOT NULL DEFAULT 0,
  -- Reads that began and did not end, because the indexer died.
  attempts INTEGER NOT NULL DEFAULT 0,
  path TEXT NOT NULL,
  problem TEXT,
  summary TEXT NOT NULL DEFAULT '{}',
  reading TEXT,
  born REAL NOT NULL,
  -- The native id of the conversation that this sub-agent's works for.
  parent TEXT,
  UNIQUE (store, name)
);
CREATE INDEX conversations_by_native_id ON conversations (native_id, reader, status);
CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
CREATE INDEX conversations_by_revision ON conversations (revision);
CREATE INDEX conversations_with_problems ON conversations (revision) WHERE problem IS NOT NULL;

-- Items that were written together: a line of JSON each, compressed as one.
CREATE TABLE bundles (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  lines BLOB NOT NULL
);
CREATE INDEX bundles_by_revision ON bundles (conversation, revision);

CREATE TABLE items (
  place INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  tag INTEGER NOT NULL,
  bundle INTEGER NOT NULL,
  line INTEGER NOT NULL,
  -- Only a user's message has one.
  opening TEXT
);
CREATE INDEX items_by_tag ON items (tag);
CREATE INDEX items_by_bundle ON items (bundle);
CREATE INDEX prompts_in_order ON items (place) WHERE opening IS NOT NULL;

-- A call that several conversations hold is counted in the oldest of them.
CREATE TABLE calls (
  conversation INTEGER NOT NULL,
  -- A hash of the agent's id for it.
  id INTEGER NOT NULL,
  counted INTEGER NOT NULL,
  model TEXT NOT NULL,
  at INTEGER NOT NULL,
  input INTEGER, cacheRead INTEGER, cacheWrite INTEGER, output INTEGER, cost REAL,
  PRIMARY KEY (conversation, id)
) WITHOUT ROWID;
CREATE INDEX calls_by_id ON calls (id);

CREATE TABLE sums (
  conversation INTEGER NOT NULL,
  model TEXT NOT NULL,
  at INTEGER NOT NULL,
  input INTEGER, cacheRead INTEGER, cacheWrite INTEGER, output INTEGER, cost REAL, unpriced INTEGER,
  PRIMARY KEY (conversation, model, at)
) WITHOUT ROWID;

-- How far each copy has followed its conversation. It can be worked out anew from the two.
CREATE TABLE copies (
  path TEXT PRIMARY KEY,
  conversation INTEGER NOT NULL,
  epoch INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  -- Up to this time it holds items that the conversation has lost.
  fuller_until TEXT,
  -- The conversation's rewinds, as they were then.
  undone TEXT
) WITHOUT ROWID;
CREATE INDEX copies_by_conversation ON copies (conversation);

-- Those that may still hold words of a deleted thread.
CREATE TABLE shards_to_purge (shard INTEGER PRIMARY KEY);
`;

export function shardOf(conversation: number): number {
  return Math.floor(conversation / conversationsPerShard);
}

/** Most text is `other`, and a word costs two bytes less in the first column. */
export function createShard(db: Database, shard: number): void {
  const words = `words_${shard}`;
  db.exec(`
    CREATE VIRTUAL TABLE ${words} USING fts5 (
      other, message, title, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
    );
    CREATE VIRTUAL TABLE word_uses_${shard} USING fts5vocab (${words}, instance);
    -- Few and large segments: each repeats the vocabulary, and each merge rewrites it.
    INSERT INTO ${words} (${words}, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('hashsize', ${2 ** 25})`);
}

/** Opens the index, and starts it anew if it is damaged or another version's. */
export function openIndex(path: string): Database {
  // One that a kill has left would keep the words of deleted threads.
  removeIndex(`${path}.copy`);
  // SQLite gives its side files the mode of this one.
  writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const db = new Database(path);
  try {
    if (prepare(db)) return db;
  } catch (error) {
    if (!isDamage(error)) {
      db.close();
      throw error;
    }
  }
  db.close();
  removeIndex(path);
  return openIndex(path);
}

export function removeIndex(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
}

/** Nobody may write meanwhile. */
export async function copyIndex(path: string): Promise<void> {
  try {
    for (const suffix of ["", "-wal"]) await copyFile(path + suffix, `${path}.copy${suffix}`);
  } catch (error) {
    removeIndex(`${path}.copy`);
    throw error;
  }
}

/** SQLite makes the log's own index anew. */
export function adoptCopy(path: string): void {
  rmSync(`${path}-shm`, { force: true });
  for (const suffix of ["-wal", ""]) renameSync(`${path}.copy${suffix}`, path + suffix);
}

function prepare(db: Database): boolean {
  const found = db.get<{ user_version: number }>("PRAGMA user_version")?.user_version;
  if (found !== 0 && found !== version) return false;
  db.exec(`PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
           PRAGMA journal_size_limit = 16777216`);
  if (found === 0) {
    db.transaction(() => {
      db.exec(`${schema} PRAGMA user_version = ${version}`);
      db.run("INSERT INTO counters VALUES (?, 0)", randomUUID());
    });
  }
  return db.get("SELECT 1 FROM counters") !== undefined;
}

export function conversationAt(place: number): number {
  return Math.floor(place / placesPerConversation);
}

/** Finds an item by its id, in far less room than an index of the ids would take. Several items may share one. */
export function tagOf(conversation: number, id: string): number {
  let hash = 0;
  for (let n = 0; n < id.length; n++) hash = Math.imul(hash ^ id.charCodeAt(n), 0x01000193);
  return conversation * placesPerConversation + ((hash >>> 0) % placesPerConversation);
}
