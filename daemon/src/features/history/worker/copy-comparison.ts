import type { ConversationItem } from "@agentd/protocol";
import type { Summary } from "../../../agents/transcripts/reader.ts";
import type { Span } from "./stored-transcript.ts";

/** The items in order, each once. A notice has its time apart, as readers need not agree on those. */
export type Outline = (Pick<ConversationItem, "id" | "kind" | "at"> & { notedAt?: string })[];

/** What the agent has of a conversation now. */
export interface Original {
  outline: Outline;
  summary: Summary;
  isDamaged: boolean;
  /** The times of what the agent says was taken back. */
  undone: Span[];
  /** The times of its messages in the user's role that are no prompts. */
  passedOver: string[];
}

/** Changes to a copy, by the ids of its items. */
export interface Revision {
  dropped: Set<string>;
  /** Each goes before an item, or else at the end. */
  notices: Map<string | undefined, ConversationItem>;
}

const markPrefix = "only-in-copy/";

export function outlineOf(items: Iterable<ConversationItem>): Outline {
  const byId = new Map<string, Outline[number]>();
  for (const { id, kind, at } of items) byId.set(id, kind === "notice" ? { id, kind, notedAt: at } : { id, kind, at });
  return [...byId.values()];
}

/** In order. */
export function timesIn(outline: Outline): string[] {
  return outline.flatMap(({ at }) => at ?? []).sort();
}

/** The summary's times take in what was rewound. An original that begins later or ends sooner has been cut. */
export function covers({ outline, summary, isDamaged, undone, passedOver }: Original, copy: Outline): boolean {
  const wanted = copy.filter(({ at }) => !isWithin(undone, at));
  const times = timesIn(wanted);
  const [from, to] = [times[0], times.at(-1)];
  const isShorter = lengthOf(outline) < lengthOf(wanted);
  if (from === undefined || to === undefined) return !isShorter;
  if (isDamaged && isShorter) return false;
  const { createdAt, updatedAt = "" } = summary;
  const beginsInTime = [createdAt, timesIn(outline)[0]].some((start) => start !== undefined && start <= from);
  return beginsInTime && updatedAt >= to && !lacksTurn(outline, wanted, passedOver);
}

/** For a copy that holds more: what was taken back goes, and a notice follows the other turns that the agent lacks. */
export function revisionOf({ outline, undone }: Original, copy: Outline): Revision {
  const present = new Set(timesIn(outline));
  const { dropped, notices }: Revision = { dropped: new Set(), notices: new Map() };
  let prompts: Outline = [];
  const markBefore = (id: string | undefined): void => {
    if (prompts.length > 0) notices.set(id, markAfter(prompts));
    prompts = [];
  };
  for (const item of copy) {
    const { id, kind, at } = item;
    if (at !== undefined && present.has(at)) markBefore(id);
    else if (id.startsWith(markPrefix) || isWithin(undone, at)) dropped.add(id);
    else if (kind === "user" && at !== undefined) prompts.push(item);
  }
  markBefore(undefined);
  return { dropped, notices };
}

export function* revised(items: Iterable<ConversationItem>, revision: Revision): Generator<ConversationItem> {
  const notices = new Map(revision.notices);
  for (const item of items) {
    const notice = notices.get(item.id);
    notices.delete(item.id);
    if (notice) yield notice;
    if (!revision.dropped.has(item.id)) yield item;
  }
  yield* notices.values();
}

function markAfter(prompts: Outline): ConversationItem {
  const [turns, them] = prompts.length === 1 ? ["turn above is", "it"] : [`${prompts.length} turns above are`, "them"];
  const text = `The ${turns} only in agentd's copy: the agent has undone or lost ${them}.`;
  return { kind: "notice", id: markPrefix + prompts[0]?.id, text };
}

/** An earlier reader may have taken a tool's context for a prompt. The agent still has that one, and any reply to it. */
function lacksTurn(original: Outline, copy: Outline, passedOver: string[]): boolean {
  const present = new Set(timesIn(original));
  const noPrompts = new Set([...passedOver, ...original.map(({ notedAt }) => notedAt)]);
  const lacks = ({ at }: Outline[number]): boolean => at !== undefined && !present.has(at);
  return copy.some((item, n) => {
    const next = copy[n + 1];
    const lacksReply = next !== undefined && next.kind !== "user" && lacks(next);
    return item.kind === "user" && lacks(item) && (lacksReply || !noPrompts.has(item.at));
  });
}

function lengthOf(outline: Outline): number {
  return outline.filter(({ kind }) => kind !== "notice").length;
}

function isWithin(spans: Span[], at: string | undefined): boolean {
  return at !== undefined && spans.some(([from, to]) => from <= at && at <= to);
}
