import { AgentdError, isLive, type Worktree } from "@agentd/protocol";
import type { Database, SqlValue } from "./database.ts";
import type { StoredThread, ThreadRecord } from "./thread-record.ts";

/** The states in which some process, agentd's or not, has the conversation or is about to. */
export const isActive = "state IN ('starting', 'idle', 'working', 'waiting', 'restarting')";

const longestTerminalText = 1024 * 1024;
/** An agent that resumes may print its earlier turns once more. */
const betweenLaunches = "\n\n--- The agent was started again ---\n\n";

const isCurrent = "archived = 0 AND record -> 'continuedAs' IS NULL";
const worktreePath = "(record ->> '$.worktree.path')";

/** The keys of the threads with a failure, open prompts or an unseen result. */
export const unsettledKeys = `
  SELECT key FROM threads WHERE state = 'failed'
  UNION SELECT key FROM threads INDEXED BY unseen_threads WHERE record ->> 'unseen'
  UNION SELECT thread FROM prompts WHERE state IN ('queued', 'delivered')
  UNION SELECT thread FROM turns t WHERE outcome IN ('failed', 'cut')
    AND NOT EXISTS (SELECT 1 FROM turns later WHERE later.thread = t.thread AND later.number > t.number)`;

const selectThreads = `
  SELECT threads.record,
    (SELECT count(*) FROM prompts p WHERE p.thread = key AND p.state IN ('queued', 'delivered')) AS queued,
    (SELECT number FROM turns t WHERE t.thread = key AND t.outcome IS NULL) AS turn,
    (SELECT json_patch('{}', json_object('outcome', outcome, 'endedAt', t.record ->> 'endedAt',
         'error', t.record ->> 'error', 'cause', t.record ->> 'cause', 'resetsAt', t.record ->> 'resetsAt',
         'number', number))
       FROM turns t WHERE t.thread = key AND outcome IS NOT NULL ORDER BY number DESC LIMIT 1) AS lastTurn,
    (SELECT shown FROM holds h WHERE h.thread = key AND shown IS NOT NULL ORDER BY owner <> 'failure', owner LIMIT 1) AS held,
    (SELECT asked FROM requests r WHERE r.thread = key AND r.closed_at IS NULL) AS waitingFor
  FROM threads`;
const selectThread = `${selectThreads} WHERE key = ?`;

interface Row {
  record: string;
  queued: number;
  turn: number | null;
  lastTurn: string | null;
  held: string | null;
  waitingFor: string | null;
}

/** Reads the stored threads. Nothing is cached across a write, so a transaction that is rolled back leaves no trace. */
export class ThreadQueries {
  constructor(protected readonly db: Database) {}

  find(key: string): ThreadRecord | undefined {
    const row = this.db.lookUp<Row>(selectThread, key);
    return row && fromRow(row);
  }

  get(key: string): ThreadRecord {
    const thread = this.find(key);
    if (!thread) throw new AgentdError("THREAD_NOT_FOUND", `The thread ${key} has been deleted.`);
    return thread;
  }

  byNativeId(agent: string, nativeId: string): ThreadRecord | undefined {
    return this.select("WHERE native_id = ? AND agent = ?", nativeId, agent)[0];
  }

  /** The live ones, and those that run outside agentd. */
  active(): ThreadRecord[] {
    return this.select(`WHERE ${isActive}`);
  }

  outside(): ThreadRecord[] {
    return this.select(`WHERE ${isActive} AND record ->> 'external'`);
  }

  live(): ThreadRecord[] {
    return this.active().filter(isLive);
  }

  countLive(): number {
    const sql = `SELECT count(*) AS count FROM threads WHERE ${isActive} AND (record ->> 'external') IS NOT TRUE`;
    return this.db.get<{ count: number }>(sql)?.count ?? 0;
  }

  /** The keys of the live threads that run an agent. */
  usersOf(agent: string): string[] {
    return this.live().flatMap((thread) => (thread.agent === agent ? thread.key : []));
  }

  /** Quicker than `byNativeId`, for a walk over the whole history. */
  nameOf(agent: string, nativeId: string): { key: string; project: string } | undefined {
    return this.db.get("SELECT key, project FROM threads WHERE agent = ? AND native_id = ?", agent, nativeId);
  }

  /** Those with a turn that runs, or ended since then, the latest first. */
  withTurnsSince(time: string): ThreadRecord[] {
    const turned = "SELECT thread FROM turns WHERE coalesce(record ->> 'endedAt' >= ?, TRUE)";
    return this.select(`WHERE key IN (${turned}) ORDER BY last_activity_at DESC`, time);
  }

  owingResults(): ThreadRecord[] {
    return this.select("WHERE archived = 0 AND record -> 'owed' IS NOT NULL");
  }

  /** Those that a reboot stopped. */
  interrupted(): ThreadRecord[] {
    return this.select("WHERE state = 'stopped' AND archived = 0 AND record ->> 'stopReason' = 'interrupted'");
  }

  unsettled(limit: number): ThreadRecord[] {
    return this.select(
      `WHERE key IN (${unsettledKeys}) AND +archived = 0 ORDER BY last_activity_at DESC LIMIT ?`,
      limit,
    );
  }

  recent(limit: number): ThreadRecord[] {
    return this.select("WHERE archived = 0 ORDER BY last_activity_at DESC LIMIT ?", limit);
  }

  latestIn(cwd: string, agent?: string): ThreadRecord | undefined {
    const sql = `WHERE cwd = ?1 AND archived = 0 AND (?2 IS NULL OR agent = ?2)
                 ORDER BY last_activity_at DESC, state = 'stopped' LIMIT 1`;
    return this.select(sql, cwd, agent ?? null)[0];
  }

  /** The one that was last started in a directory, or from it into a worktree. */
  lastStartedFrom(cwd: string): ThreadRecord | undefined {
    const origin = "coalesce(record ->> 'startedFrom', iif(record -> 'worktree' IS NULL, NULL, project))";
    const sql = `WHERE archived = 0 AND (cwd = ?1 OR ${origin} = ?1)
                 ORDER BY coalesce(record ->> 'launchedAt', record ->> 'createdAt') DESC, state = 'stopped' LIMIT 1`;
    return this.select(sql, cwd)[0];
  }

  inDirectory(cwd: string): ThreadRecord[] {
    return this.select("WHERE cwd = ?", cwd);
  }

  /** An agent's threads in a directory that have moved since a time, the latest first. */
  movedSince(agent: string, cwd: string, time: string): ThreadRecord[] {
    const sql = "WHERE cwd = ? AND last_activity_at >= ? AND agent = ? ORDER BY last_activity_at DESC";
    return this.select(sql, cwd, time, agent);
  }

  byAnyNativeId(agent: string, ids: string[]): ThreadRecord | undefined {
    const sql = "WHERE native_id IN (SELECT value FROM json_each(?)) AND agent = ?";
    return this.select(sql, JSON.stringify(ids), agent)[0];
  }

  /** The attempts at the task that was last given to several agents in a directory. */
  lastAttemptsFrom(cwd: string): ThreadRecord[] {
    const [group, created] = ["record ->> 'attemptGroup'", "record ->> 'createdAt'"];
    const last = `SELECT ${group} FROM threads WHERE ${group} IS NOT NULL AND ? IN (record ->> 'startedFrom', project, cwd)
                  ORDER BY ${created} DESC LIMIT 1`;
    return this.select(`WHERE ${group} = (${last}) ORDER BY ${created}`, cwd);
  }

  /** Whether its agent has another thread in its directory. */
  hasNeighbour({ key, cwd, agent }: ThreadRecord): boolean {
    return this.select("WHERE cwd = ? AND agent = ? AND key <> ? LIMIT 1", cwd, agent, key).length > 0;
  }

  /** Some other thread that works in a folder or below it. */
  otherWithin(folder: string, key: string): ThreadRecord | undefined {
    return this.select("WHERE key <> ?1 AND (cwd = ?2 OR instr(cwd, ?2 || '/') = 1) LIMIT 1", key, folder)[0];
  }

  /** All that work in a folder or below it, or have it as their worktree. */
  within(folder: string): ThreadRecord[] {
    return this.select(`WHERE instr(cwd || '/', ?1 || '/') = 1 OR ${worktreePath} = ?1 ORDER BY key`, folder);
  }

  /** The worktree that a directory lies in, if some thread was given it. */
  worktreeAround(directory: string): Worktree | undefined {
    const sql = `WHERE instr(? || '/', ${worktreePath} || '/') = 1 ORDER BY last_activity_at DESC LIMIT 1`;
    return this.select(sql, directory)[0]?.worktree;
  }

  /** The closest matches: an exact one of any kind goes before a prefix. */
  matching(reference: string, limit: number): ThreadRecord[] {
    const colon = reference.indexOf(":");
    const [agent, nativeId] = [reference.slice(0, Math.max(colon, 0)), reference.slice(colon + 1)];
    const beyond = "\u{10ffff}";
    const prefixed = `key BETWEEN ?1 AND ?1 || ?4 OR native_id BETWEEN ?1 AND ?1 || ?4
      OR (agent = ?2 AND native_id BETWEEN ?3 AND ?3 || ?4) OR substr(key, length(agent) + 2) BETWEEN ?1 AND ?1 || ?4`;
    const titled = "title GLOB ?1 OR agent_title GLOB ?1";
    const [whole, start] = [inAnyCase(reference), `${inAnyCase(reference)}*`];
    const searches: Search[] = [
      ["key = ?", reference],
      ["native_id = ?1 OR (agent = ?2 AND native_id = ?3)", reference, agent, nativeId],
      ...currentFirst("title = ?", reference),
      ...currentFirst("agent_title = ?", reference),
      ...currentFirst(`record ->> 'branch' = ? AND ${worktreePath} IS NOT NULL`, reference),
      [prefixed, reference, agent, nativeId, beyond],
      ...currentFirst("record ->> 'branch' = ?", reference),
      ...currentFirst(titled, whole),
      ...currentFirst(titled, start),
    ];
    for (const [condition, ...values] of searches) {
      const found = this.select(`WHERE ${condition} LIMIT ${limit}`, ...values);
      if (found.length === 0) continue;
      if (condition !== prefixed || colon >= 0) return found;
      // A word such as "add" may begin one thread's id and another's title.
      const rivals = this.select(`WHERE (${titled}) AND ${isCurrent} LIMIT ${limit}`, start);
      return [...found, ...rivals.filter(({ key }) => !found.some((thread) => thread.key === key))];
    }
    return [];
  }

  /** The thread in which a conversation's run went on after `/clear`, or else the thread itself. */
  current(key: string): ThreadRecord {
    const seen = new Set<string>();
    let thread = this.get(key);
    while (thread.continuedAs && !seen.has(thread.key)) {
      seen.add(thread.key);
      thread = this.find(thread.continuedAs) ?? thread;
    }
    return thread;
  }

  /** False again once the user has taken the conversation up anew. */
  wasDeleted(agent: string, nativeId: string): boolean {
    const noted = this.db.get("SELECT 1 FROM deleted_conversations WHERE agent = ? AND native_id = ?", agent, nativeId);
    return noted !== undefined && !this.byNativeId(agent, nativeId);
  }

  lastScreen(key: string, { scrollback = false } = {}): string | undefined {
    const column = scrollback ? "coalesce(nullif(whole_text, ''), text)" : "text";
    return this.db.get<{ text: string }>(`SELECT ${column} AS text FROM last_screens WHERE thread = ?`, key)?.text;
  }

  /** A launch's terminal text, behind as much of that of the launches that have ended as there is room for. */
  afterEarlierText(key: string, text: string): string {
    return [this.earlierText(key), text].filter(Boolean).join(betweenLaunches).slice(-longestTerminalText);
  }

  /** That of the terminal launches which have ended, unless a run over ACP has taken it over. */
  earlierText(key: string): string | undefined {
    const sql = "SELECT whole_text AS text FROM last_screens WHERE thread = ?";
    return this.db.get<{ text: string | null }>(sql, key)?.text ?? undefined;
  }

  /** For the queries in this folder alone. */
  select(sqlAfterFrom: string, ...values: SqlValue[]): ThreadRecord[] {
    return this.db.all<Row>(`${selectThreads} ${sqlAfterFrom}`, ...values).map(fromRow);
  }
}

type Search = [condition: string, ...values: string[]];

/** A name that is used again means the thread that has it now, and not one that is archived or was cleared. */
function currentFirst(condition: string, value: string): Search[] {
  return [
    [`(${condition}) AND ${isCurrent}`, value],
    [condition, value],
  ];
}

/** A GLOB pattern, since SQLite itself knows the cases of ASCII letters only. */
function inAnyCase(text: string): string {
  const longestPattern = 500;
  const classOf = (character: string): string => {
    const cases = new Set(
      [character, character.toLowerCase(), character.toUpperCase()].filter((one) => [...one].length === 1),
    );
    return cases.size > 1 || "*?[".includes(character) ? `[${[...cases].join("")}]` : character;
  };
  return [...text].slice(0, longestPattern).map(classOf).join("");
}

function fromRow({ record, queued, turn, lastTurn, held, waitingFor }: Row): ThreadRecord {
  const stored: StoredThread = JSON.parse(record);
  return {
    ...stored,
    queued: queued || undefined,
    turn: turn ?? undefined,
    lastTurn: lastTurn === null ? undefined : JSON.parse(lastTurn),
    held: held === null ? undefined : JSON.parse(held),
    waitingFor: waitingFor === null ? stored.asksOutside : JSON.parse(waitingFor),
  };
}
