import type { Prompt } from "@agentd/protocol";
import { type HistoryIndex, type IndexedConversation, wholeOf } from "../index/history-index.ts";

/** How far from its turn's end a reply is looked for. */
const lastItems = 100;

export interface Reply {
  text?: string;
  /** Whether the transcript shows the turn to be over. */
  isFinal: boolean;
}

/** Finds a prompt's own turn by its time and its text, so that no other turn's reply passes for its. */
export function replyIn(index: HistoryIndex, transcript: IndexedConversation | undefined, prompt: Prompt): Reply {
  if (!transcript) return { isFinal: false };
  const prompts = index.prompts(transcript.id);
  const candidates = prompts.filter(({ at }) => prompt.createdAt <= at && at <= (prompt.endedAt ?? at));
  const opening = squeeze(prompt.text).slice(0, 100);
  const own = candidates.findLast(({ place }) => {
    const item = index.itemAt(place);
    return item?.kind === "user" && squeeze(item.text).includes(opening);
  });
  // The agent may have rewritten the text, as for a slash command or a file's name.
  const start = own ?? candidates.at(-1);
  if (!start) return { isFinal: false };

  const next = prompts.find(({ at, place }) => place > start.place && at > (prompt.endedAt ?? at));
  const turn = index
    .itemsIn([start.place, next?.place ?? wholeOf(transcript.id)[1]], lastItems)
    .map(({ item }) => item);
  const last = turn.find(({ kind }) => kind !== "notice" && kind !== "plan");
  const { state = last?.kind === "agent" || last?.kind === "error" ? "idle" : "working" } =
    transcript.summary.activity ?? {};
  const text = turn.flatMap((item) => (item.kind === "agent" ? item.text : []))[0];
  return { text, isFinal: own !== undefined && (next !== undefined || state === "idle") };
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, "");
}
