import type { Screen } from "../../runner/link.ts";
import { readInputBox } from "../common/input-box.ts";
import { shows } from "../common/screen.ts";
import type { Reading, Signals } from "../signals.ts";
import { readDialog } from "./dialogs.ts";
import { isRunning, noTurn, type Turn } from "./events.ts";
import type { CopilotNotes } from "./watch.ts";

const source = "events";
/** How far the events and the screen may lag behind each other. */
const lagMs = 2000;

/** The events tell the activity. The screen tells what is asked, and what comes before the first prompt. */
export function readState(signals: Signals): Reading | undefined {
  const { screen, now } = signals;
  const { turn = noTurn, changedAt = 0 }: CopilotNotes = signals.notes;
  const [request] = turn.requests;
  const recheckAt = now < changedAt + lagMs ? changedAt + lagMs : undefined;

  const dialog = readDialog(screen)?.asked;
  const mayBeAnswered = recheckAt && turn.answeredAt && (!request || (screen?.at ?? 0) < turn.answeredAt);
  if (dialog && !mayBeAnswered) return { activity: "waiting", source: request ? source : "screen", waitingFor: dialog };
  if (request && (dialog || !showsInput(screen))) {
    return { activity: "waiting", source, waitingFor: { kind: request.kind }, recheckAt };
  }
  if (!isRunning(turn)) return dialog ? kept(signals, recheckAt) : readRest(signals, turn);
  // Some turns end without a word in the events, such as one that a tool declares complete.
  const atRest = signals.quiet || signals.previous?.memo === changedAt;
  const looksOver = !recheckAt && atRest && !isBusy(screen) && showsInput(screen);
  return looksOver
    ? { activity: "idle", source: "screen", memo: changedAt }
    : { activity: "working", source, recheckAt };
}

/** Only the empty input box is sure to take a prompt as one: shell mode would run it, a picker would swallow it. */
export function hasDraft({ screen }: Signals): boolean {
  // The hint is there only while the box is empty, but a narrow terminal drops it.
  return !(inputOn(screen) === "" || shows(screen, "? help", 2));
}

function readRest(signals: Signals, { phase, error }: Turn): Reading | undefined {
  const { screen, quiet, previous, notes } = signals;
  // Either the turn is not quite over, or one has begun of which the events do not know yet.
  if (isBusy(screen)) return previous?.activity === "working" ? undefined : { activity: "starting", source };
  const isOpening = !previous || previous.activity === "starting" || previous.source === "screen";
  if (previous?.activity !== "idle" && isOpening && !(quiet && showsInput(screen))) {
    return { activity: "starting", source: "screen" };
  }
  const outcome = phase === "cancelled" || phase === "failed" ? phase : undefined;
  return { activity: "idle", source: notes.changedAt ? source : "screen", outcome, error };
}

function kept({ previous }: Signals, recheckAt: number | undefined): Reading | undefined {
  return previous && { ...previous, recheckAt };
}

function showsInput(screen: Screen | undefined): boolean {
  return inputOn(screen) !== undefined;
}

/** The input box is a shaded panel where the terminal has told its colours, and else lies between two rules. */
function inputOn(screen: Screen | undefined): string | undefined {
  const lines = screen?.lines ?? [];
  const bottom = lines.findLastIndex((line) => line.startsWith("╹▀"));
  if (bottom < 0) return readInputBox(screen)?.lines.join("\n");
  const top = lines.findLastIndex((line) => line.startsWith("╻▄"));
  return lines
    .slice(top + 1, bottom)
    .map((line) => line.slice(2))
    .join("\n");
}

function isBusy(screen: Screen | undefined): boolean {
  return shows(screen, ["esc interrupt", "esc edit prompt"], 2);
}
