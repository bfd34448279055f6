export default `
-- With every column that a listing or a search filters by, so that neither reads a thread that it leaves out.
CREATE INDEX threads_by_project ON threads (archived, project, last_activity_at DESC, key, agent, state, cwd, native_id);
CREATE INDEX titled_threads ON threads (last_activity_at) WHERE title IS NOT NULL;

-- Only the projects whose tree was made to show more than it does at first.
CREATE TABLE project_views (
  project TEXT PRIMARY KEY,
  visible_count INTEGER NOT NULL
);

-- Where the agent of a thread that agentd launched keeps its conversations, as the launch environment said.
CREATE TABLE thread_homes (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
  home TEXT NOT NULL
);

-- Threads that the agent itself was last seen to hold as archived, so that only a change there is followed.
CREATE TABLE archived_by_agent (
  thread TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE
);

-- The last revision of the history index that the threads reflect.
CREATE TABLE history_position (
  index_id TEXT PRIMARY KEY,
  revision INTEGER NOT NULL
);
`;
