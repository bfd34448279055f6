export default `
CREATE TABLE threads (
  key TEXT PRIMARY KEY,
  record TEXT NOT NULL,
  agent TEXT GENERATED ALWAYS AS (record ->> 'agent') STORED,
  native_id TEXT GENERATED ALWAYS AS (record ->> 'nativeId') STORED,
  title TEXT GENERATED ALWAYS AS (record ->> 'title') STORED,
  agent_title TEXT GENERATED ALWAYS AS (record ->> 'agentTitle') STORED,
  cwd TEXT GENERATED ALWAYS AS (record ->> 'cwd') STORED,
  project TEXT GENERATED ALWAYS AS (record ->> 'project') STORED,
  state TEXT GENERATED ALWAYS AS (record ->> 'state') STORED,
  archived INTEGER GENERATED ALWAYS AS (record ->> 'archived') STORED,
  last_activity_at TEXT GENERATED ALWAYS AS (record ->> 'lastActivityAt') STORED
);
CREATE UNIQUE INDEX threads_by_native_id ON threads (native_id, agent);
CREATE INDEX threads_by_activity ON threads (archived, last_activity_at);
CREATE INDEX threads_by_state ON threads (state);
CREATE INDEX threads_by_cwd ON threads (cwd, last_activity_at);

-- Deleted conversations, which discovery must not bring back.
CREATE TABLE deleted_conversations (
  agent TEXT NOT NULL,
  native_id TEXT NOT NULL,
  PRIMARY KEY (agent, native_id)
);

CREATE TABLE launch_environments (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
  sealed BLOB NOT NULL
);

CREATE TABLE last_screens (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
  text TEXT NOT NULL,
  -- With the scrollback, where that is the only record of the conversation.
  whole_text TEXT
);

CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  thread TEXT NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE,
  position INTEGER NOT NULL,
  record TEXT NOT NULL,
  memory TEXT NOT NULL
);

CREATE TABLE prompts (
  ordinal INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  thread TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
  state TEXT NOT NULL,
  record TEXT NOT NULL
);
CREATE INDEX prompts_by_thread ON prompts (thread, state, ordinal);

-- Apart from the prompts, so that listing a queue never reads a megabyte for each row.
CREATE TABLE prompt_texts (
  id TEXT PRIMARY KEY REFERENCES prompts (id) ON DELETE CASCADE,
  reply TEXT,
  text TEXT NOT NULL
);

CREATE TABLE events (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  event TEXT NOT NULL
);
`;
