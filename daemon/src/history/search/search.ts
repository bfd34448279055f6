import { setImmediate as nextTurn } from "node:timers/promises";
import { AgentdError, type Params, type SearchHit } from "@agentd/protocol";
import { type Condition, filterable, filtersOf } from "../../projects/thread-list.ts";
import type { Services } from "../../services.ts";
import type { ThreadRecord } from "../../threads/record.ts";
import type { HistoryIndex, IndexedConversation, Match } from "../index/history-index.ts";
import { placesPerConversation } from "../index/schema.ts";
import { textOf } from "../index/words.ts";
import { time } from "../reading/json.ts";
import { copies, journal } from "../worker/link.ts";
import { expressionOf, type Phrase, parseQuery } from "./query.ts";
import { holdsAll, snippetOf } from "./snippet.ts";

const defaultHits = 20;
const mostHits = 500;
/** How many matches are ranked at a time, newest first. It bounds what a common word costs the main thread. */
const windowSize = 2000;

type Deps = Pick<Services, "db" | "threads"> & { index: HistoryIndex };
type Query = Params<"history/search">;

/** One hit for each thread: titles that the user gave, then whole words, then words that begin so. */
export async function search(deps: Deps, query: Query): Promise<SearchHit[]> {
  const filter = filterOf(query);
  const phrases = parseQuery(query.query);
  if (phrases.length === 0) return [];
  const limit = Math.min(query.limit ?? defaultHits, mostHits);
  const hits = new Map<string, SearchHit>();
  const add = (thread: ThreadRecord, text: string, item?: string): void => {
    hits.set(thread.key, { thread: deps.threads.view(thread), item, ...snippetOf(text, phrases) });
  };

  for (const thread of titled(deps, phrases, filter).slice(0, limit)) add(thread, thread.title ?? "");
  const among = filter && idsOf(deps, filter);
  for (const expression of new Set([false, true].map((extend) => expressionOf(phrases, { extend })))) {
    if (hits.size >= limit) break;
    for await (const { place } of bestMatches(deps.index, expression, among)) {
      const conversation = deps.index.conversation(Math.floor(place / placesPerConversation));
      const thread = conversation && threadOf(deps, conversation);
      if (!thread || hits.has(thread.key) || (query.agent && thread.agent !== query.agent)) continue;
      const item = deps.index.itemAt(place);
      add(thread, item ? textOf(item) : (conversation.summary.title ?? ""), item?.id);
      if (hits.size >= limit) break;
    }
  }
  return [...hits.values()];
}

/** Each conversation's best match, best first within each window. More matches count for a little more. */
async function* bestMatches(index: HistoryIndex, expression: string, among?: string[]): AsyncGenerator<Match> {
  for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined; await nextTurn()) {
    const matches = index.match(expression, { before, limit: windowSize, among });
    const found = new Map<number, { best: Match; count: number }>();
    for (const match of matches) {
      const conversation = Math.floor(match.place / placesPerConversation);
      const { best = match, count = 0 } = found.get(conversation) ?? {};
      found.set(conversation, { best: match.score >= best.score ? match : best, count: count + 1 });
    }
    yield* [...found.values()]
      .map(({ best, count }) => ({ place: best.place, score: best.score * (1 + Math.log(count) / 10) }))
      .sort((a, b) => b.score - a.score);
    before = matches[windowSize - 1]?.place;
  }
}

function filterOf({ agent, cwd, since }: Query): Condition | undefined {
  if (!agent && !cwd && since === undefined) return undefined;
  const from = time(since ?? 0);
  if (!from)
    throw new AgentdError("INVALID_PARAMS", `"since" must be a time such as 2026-01-31T12:00:00Z, not "${since}".`);
  const { sql, values } = filtersOf({ agent, cwd });
  return { sql: `${sql} AND last_activity_at >= ?`, values: [...values, from] };
}

/** The names by which the index knows the threads that pass a filter. */
function idsOf({ db }: Deps, { sql, values }: Condition): string[] {
  return db
    .all<{ key: string; native_id: string | null }>(`SELECT key, native_id FROM ${filterable} WHERE ${sql}`, ...values)
    .flatMap(({ key, native_id }) => (native_id ? [key, native_id] : key));
}

function titled({ threads }: Deps, phrases: Phrase[], filter: Condition = { sql: "TRUE", values: [] }): ThreadRecord[] {
  return threads
    .select(
      `INDEXED BY titled_threads WHERE title IS NOT NULL AND ${filter.sql} ORDER BY last_activity_at DESC`,
      ...filter.values,
    )
    .filter(({ title = "" }) => holdsAll(title, phrases));
}

function threadOf({ threads }: Deps, { reader, nativeId }: IndexedConversation): ThreadRecord | undefined {
  return reader === copies || reader === journal ? threads.find(nativeId) : threads.byNativeId(reader, nativeId);
}
