import type { ConversationItem } from "@agentd/protocol";
import type { AgentRegistry } from "../../../agents/registry.ts";
import { isInterruption } from "../../../agents/transcripts/items.ts";
import { otherTypes } from "../../../agents/transcripts/reader.ts";
import type { ToolItem } from "../../../agents/transcripts/tools.ts";
import type { AcpConversations } from "../../../store/acp-conversations.ts";
import type { TranscriptTies } from "../../../store/transcript-ties.ts";
import type { TurnRecord } from "../../../store/turns.ts";
import type { TurnCalls, WritingCall } from "../../workspaces/checkpoints/authorship.ts";
import type { HistoryIndex, IndexedConversation } from "../index/history-index.ts";
import type { IndexedTranscript } from "../index/indexed-transcript.ts";
import { mostDiffs } from "../worker/bounds.ts";

interface Deps {
  agents: AgentRegistry;
  index: HistoryIndex;
  ties: TranscriptTies;
  conversations: AcpConversations;
}

const harmless = new Set<unknown>(["read", "search", "fetch", "think"]);
const mostItems = 2000;

/**
 * The calls of an ended turn that may have written to files. Only the agent's own transcript can show that there were
 * no others: over ACP an agent need not report a call, and may call a shell command a read.
 */
export function callsIn(deps: Deps, turn: TurnRecord, transcript: IndexedTranscript | undefined): TurnCalls {
  const items = transcript && recordOf(deps, turn, transcript);
  if (!items) return { calls: writingCalls(reportOf(deps, turn)), isWhole: false };
  return { calls: writingCalls(items.toReversed()), isWhole: isAllThere(deps, turn, transcript.conversation, items) };
}

function isAllThere(
  { agents, index }: Deps,
  { outcome, startedAt = "", prompt }: TurnRecord,
  conversation: IndexedConversation,
  items: ConversationItem[],
): boolean {
  const { mayBeCall = () => true } = agents.find(conversation.reader)?.behaviour.history ?? {};
  const unknown = Object.keys(conversation.summary.unknown ?? {});
  const isUnderstood = index.isWhole(conversation) && !unknown.some((type) => type === otherTypes || mayBeCall(type));
  const hasEnded = outcome === "finished" || (outcome === "cancelled" && items.some(isInterruption));
  // A sub-agent's calls are not read, and one that an earlier turn began may still be at work.
  const isAlone = index.subAgentsAt(conversation) < Date.parse(startedAt);
  // A slash command can run a shell without any call.
  return isUnderstood && hasEnded && isAlone && !prompt?.startsWith("/");
}

/** Newest first. Undefined where the turn cannot be found there, or its end has not been written. */
function recordOf({ ties }: Deps, turn: TurnRecord, transcript: IndexedTranscript): ConversationItem[] | undefined {
  const { thread, number, startedAt = "", endedAt = "" } = turn;
  const prompt = ties.firstOf(thread, number)?.prompt;
  const start = prompt ? transcript.placeOf(prompt) : undefined;
  if (start === undefined) return undefined;
  const next = transcript.promptsAfter(start).find(({ place }) => (transcript.itemAt(place)?.at ?? "") > endedAt);
  // Some agents mark the start of the next turn before they write its prompt.
  const { restedAt, updatedAt } = transcript.conversation.summary;
  if (!next && !transcript.isAtRest && !(restedAt && restedAt === updatedAt)) return undefined;
  const items: ConversationItem[] = [];
  for (const { item, place } of transcript.items([transcript.start, next?.place ?? transcript.end], "backwards")) {
    // The prompt may have come when the turn was under way.
    if (place < start && (item.at ?? "") < startedAt) break;
    if (items.push(item) > mostItems) return undefined;
  }
  return items;
}

/** What the agent told of the turn over ACP. */
function reportOf({ conversations }: Deps, { thread, firstItem }: TurnRecord): ConversationItem[] {
  const first = firstItem && conversations.ordinalOf(thread, firstItem);
  if (!first) return [];
  const items = conversations
    .items(thread, [first + 1, first + 2 ** 32], mostItems, "forwards")
    .map(({ item }) => item);
  const next = items.findIndex(({ kind }) => kind === "user");
  return next < 0 ? items : items.slice(0, next);
}

function writingCalls(items: ConversationItem[]): WritingCall[] {
  const mayWrite = (item: ConversationItem): item is ToolItem => item.kind === "tool" && !harmless.has(item.toolKind);
  return items.filter(mayWrite).map(({ at, toolKind, status, diffs = [] }) => ({
    at: Date.parse(at ?? "") || 0,
    diffs,
    hasSucceeded: status === "completed",
    isCommand: toolKind !== "edit" || diffs.length === 0 || diffs.length >= mostDiffs,
  }));
}
