export default `
-- What was said and done over ACP. Terminal turns stay in the agents' own transcripts.
CREATE TABLE conversation_items (
  ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
  thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
  id TEXT NOT NULL,
  item TEXT NOT NULL,
  UNIQUE (thread, id)
);
CREATE INDEX conversation_items_in_order ON conversation_items (thread, ordinal);

-- The rest of a text that is still streaming, so that a chunk never rewrites all that came before it.
-- Each is a JSON string, because a chunk may end between the halves of a surrogate pair.
CREATE TABLE conversation_chunks (
  ordinal INTEGER PRIMARY KEY,
  item INTEGER NOT NULL REFERENCES conversation_items ON DELETE CASCADE,
  text TEXT NOT NULL
);
CREATE INDEX conversation_chunks_by_item ON conversation_chunks (item);

CREATE TABLE conversation_turns (
  ordinal INTEGER PRIMARY KEY,
  thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
  started_at TEXT NOT NULL,
  ended_at TEXT
);
CREATE INDEX conversation_turns_by_thread ON conversation_turns (thread);

-- The modes, models and commands that a thread's agent last offered, kept for when it is not running.
CREATE TABLE agent_offers (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
  offers TEXT NOT NULL
);
`;
