import { dirname, join } from "node:path";
import { object, parseJson } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import { processTable } from "../../runner/processes/table.ts";
import { linesFrom, sizeOf } from "../../util/file-lines.ts";
import { watchFolders } from "../../util/folder-watch.ts";
import type { LiveAgent, WatchContext } from "../behaviour.ts";
import type { Signals } from "../signals.ts";
import { advance, noTurn, type Turn, timeOf, undoneTurn } from "./events.ts";
import { history, holdersOf } from "./history.ts";
import { eventsFile } from "./sessions.ts";

export type CopilotNotes = {
  /** The conversation that is open, and since when. */
  openId?: string;
  openedAt?: number;
  /** How far its events have been read. */
  offset?: number;
  turn?: Turn;
  /** When `turn` was last seen to change. */
  changedAt?: number;
};

export function identify({ notes }: Signals): string | undefined {
  const { openId }: CopilotNotes = notes;
  return openId;
}

/** Follows the open conversation's events, and moves on when the process opens another. */
export function watch(context: WatchContext): () => void {
  const { env } = context;
  const notes: CopilotNotes = { ...context.notes };
  const note = (news: CopilotNotes): void => context.note({ ...Object.assign(notes, news) });

  const readEvents = (): void => {
    if (!notes.openId) return;
    const file = eventsFile(notes.openId, env);
    const size = sizeOf(file);
    // Interrupting a turn before its first word takes it out of the file again.
    if (size < (notes.offset ?? 0)) note({ offset: size, turn: undoneTurn, changedAt: Date.now() });
    for (const { line, next } of linesFrom(file, notes.offset)) {
      const event = object(parseJson(line));
      const before = notes.turn ?? noTurn;
      const turn = timeOf(event) >= (notes.openedAt ?? 0) ? advance(before, event) : before;
      notes.offset = next;
      // One note a change, so that a turn which came and went between two reads is still seen.
      if (turn !== before) note({ turn, changedAt: Date.now() });
    }
  };

  let rivals: Opened[] = [];
  const folders = (): string[] => {
    rivals = openedSince(notes, context);
    const ids = [notes.openId, ...rivals.map(({ id }) => id)];
    return [history.home(env), ...ids.flatMap((id) => (id ? dirname(eventsFile(id, env)) : []))];
  };
  return watchFolders(folders, () => {
    readEvents();
    const next = rivals.find(({ id }) => isHeldBy(context, id));
    if (next) note({ openId: next.id, openedAt: next.at, offset: 0, turn: noTurn });
  });
}

interface Opened {
  id: string;
  at: number;
}

const rivalsConsidered = 8;

/** The conversations that any Copilot has opened after ours, latest first. */
function openedSince({ openId, openedAt = 0 }: CopilotNotes, { env }: LiveAgent): Opened[] {
  const list = object(parseJson(new Survey().read(join(history.home(env), "open-sessions-state.json"))));
  return Object.entries(list)
    .map(([id, entry]) => ({ id, at: Date.parse(String(object(entry).openedAt)) }))
    .filter(({ id, at }) => id !== openId && at > openedAt)
    .sort((a, b) => b.at - a.at)
    .slice(0, rivalsConsidered);
}

/** The npm package's command is a wrapper, whose child holds the lock. */
function isHeldBy({ pid, env }: LiveAgent, nativeId: string): boolean {
  const holders = holdersOf(dirname(eventsFile(nativeId, env)), new Survey());
  return holders.some((holder) => holder.pid === pid || processTable.find(holder.pid)?.group === pid);
}
