import { join } from "node:path";
import { object, objects, parseJson, text } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import { sizeOf } from "../../util/file-lines.ts";
import { watchFolders } from "../../util/folder-watch.ts";
import type { Place, WatchContext } from "../behaviour.ts";
import { startedOn } from "../common/open-elsewhere.ts";
import type { Signals } from "../signals.ts";
import { type Chat, chatsIn, chatsOf, headerOf, projectFolder, promptIn, recordsOf } from "./chats.ts";
import { history } from "./history.ts";

export type GeminiNotes = {
  /** Gemini logs what is typed under this id, also after it has moved on to another chat. */
  launchId?: string;
  launchedAt?: number;
  /** How much of the resumed chat's file is known to say nothing of its loading. */
  resumedFrom?: number;
  /** When Gemini was seen to have its chat open. */
  loadedAt?: number;
  /** The chat that it has moved on to. */
  openId?: string;
  /** The time of the latest change of chat that a prompt has confirmed. */
  confirmedAt?: number;
};

interface Typed {
  launchId: unknown;
  text: string;
  at: number;
}

const beginsChat = /^\/(clear|new)\b/;
const changesChat = /^\/(clear|new|resume|chat)\b/;
/** Hooks run between `/clear` and the new chat's first line. */
const clearTakesMs = 10_000;

export function identify({ notes }: Signals): string | undefined {
  const { openId }: GeminiNotes = notes;
  return openId;
}

/** Learns from Gemini's files what its terminal does not tell: that a chat has loaded, and which one is open. */
export function watch(context: WatchContext): () => void {
  const notes: GeminiNotes = { ...context.notes };
  const note = (news: GeminiNotes | undefined): void => {
    if (!news) return;
    Object.assign(notes, news);
    context.note(news);
  };
  const folders = (): string[] => {
    const folder = projectFolder(context);
    return folder ? [folder, join(folder, "chats")] : [history.home(context.env)];
  };
  return watchFolders(folders, () => {
    note(loading(notes, context));
    note(changeOfChat(notes, projectFolder(context)));
  });
}

/** Resuming writes the id into the chat once more. It does so again if Gemini restarts itself after a trust dialog. */
function loading({ launchId, resumedFrom, loadedAt }: GeminiNotes, place: Place): GeminiNotes | undefined {
  if (!launchId || (resumedFrom === undefined && loadedAt)) return undefined;
  const chats = chatsOf(launchId, place);
  if (resumedFrom === undefined) return chats.length > 0 ? { loadedAt: Date.now() } : undefined;

  const chat = chats.find((chat) => wasResumed(chat, resumedFrom));
  return chat && { loadedAt: Date.now(), resumedFrom: sizeOf(chat.path) };
}

/** Reads no further than the next prompt, so that the work does not grow with the conversation. */
function wasResumed(chat: Chat, offset: number): boolean {
  for (const record of recordsOf(chat, offset)) {
    if (object(record.$set).sessionId) return true;
    if (promptIn(record)) return false;
  }
  return false;
}

/** Nothing names the chat that follows `/clear` or `/resume`, so it is known by what this process typed, and when. */
function changeOfChat(notes: GeminiNotes, folder: string | undefined): GeminiNotes | undefined {
  const log = typedIn(folder).filter(({ at }) => at >= (notes.launchedAt ?? 0));
  const own = log.filter(({ launchId }) => launchId === notes.launchId);
  const change = own.findLast(({ text }) => changesChat.test(text));
  if (!change || change.at === notes.confirmedAt) return undefined;

  const written = chatsIn(folder).filter(({ modifiedMs }) => modifiedMs >= change.at);
  const prompt = own.findLast(({ text, at }) => at > change.at && !text.startsWith("/"));
  const prompted = prompt && onlyId(written.filter((chat) => holds(chat, prompt)));
  if (prompted) return { openId: prompted, confirmedAt: change.at };

  const isNear = (at: number): boolean => Math.abs(at - change.at) < clearTakesMs;
  const contested = log.some(
    ({ launchId, text, at }) => launchId !== notes.launchId && beginsChat.test(text) && isNear(at),
  );
  if (contested || !beginsChat.test(change.text)) return undefined;
  const begun = onlyId(written.filter((chat) => startOf(chat) >= change.at && isNear(startOf(chat))));
  return begun && begun !== notes.openId && startedOn(begun, ["--session-id"]).length === 0
    ? { openId: begun }
    : undefined;
}

function typedIn(folder: string | undefined): Typed[] {
  const entries = objects(parseJson(folder && new Survey().read(join(folder, "logs.json"))));
  return entries.map(({ sessionId, message, timestamp }) => ({
    launchId: sessionId,
    text: text(message) ?? "",
    at: Date.parse(String(timestamp)),
  }));
}

function holds(chat: Chat, prompt: Typed): boolean {
  for (const record of recordsOf(chat)) {
    if (promptIn(record)?.startsWith(prompt.text) && Date.parse(String(record.timestamp)) >= prompt.at) return true;
  }
  return false;
}

function startOf(chat: Chat): number {
  return Date.parse(String(headerOf(chat).startTime));
}

function onlyId([chat, another]: Chat[]): string | undefined {
  return chat && !another ? text(headerOf(chat).sessionId) : undefined;
}
