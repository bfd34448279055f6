export default `
-- Every agent as clients were last told of it. A broken agents.json falls back on these entries.
CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  registered_at TEXT NOT NULL,
  entry TEXT NOT NULL
);

-- The last config.json that could be read.
CREATE TABLE last_good_config (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  json TEXT NOT NULL
);

CREATE TABLE agent_keys (
  agent TEXT PRIMARY KEY,
  sealed BLOB NOT NULL
);

-- The worktrees that agentd made, which are the only ones that it removes.
CREATE TABLE worktrees (
  path TEXT PRIMARY KEY,
  branch TEXT NOT NULL,
  made_branch INTEGER NOT NULL
);
`;
