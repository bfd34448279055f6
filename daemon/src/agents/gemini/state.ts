import type { Screen } from "../../runner/link.ts";
import { paragraphsOf } from "../common/boxed-dialog.ts";
import { lastLines, shows } from "../common/screen.ts";
import type { Reading, Signals } from "../signals.ts";
import { readDialog } from "./dialogs.ts";
import type { GeminiNotes } from "./watch.ts";

/** How long the screen may lag behind the title. */
const drawMs = 3000;
/** After this long, an input box is trusted although the files gave no sign that matches this start. */
const patienceMs = 15_000;
const emptyInput = /^(│ | )[>*] +(Type your message|Press 'Esc' for NORMAL)/;

/** The title tells the activity. The screen tells what is asked and how a turn ended. */
export function readState(signals: Signals): Reading | undefined {
  const { title, screen } = signals;
  const sign = title?.text[0] ?? "";
  if (/[✦⏲]/.test(sign)) return { activity: "working", source: "title" };
  const drawn = screen && screen.at >= (title?.at ?? 0) ? screen : undefined;
  const dialog = readDialog(drawn)?.asked;
  if (sign === "✋")
    return dialog ? { activity: "waiting", source: "title", waitingFor: dialog } : readUndrawn(signals);
  if (dialog) return { activity: "waiting", source: "screen", waitingFor: dialog };

  // The user's settings can switch the title off.
  const source = sign === "◇" ? "title" : "screen";
  if (source === "screen" && shows(screen, "(esc to cancel,", 12)) return { activity: "working", source };
  return isOpening(signals) ? readOpening(signals, source) : readRest(signals, drawn, source);
}

/** Only the empty input box is sure to take a prompt as one: shell mode would run it, a picker would swallow it. */
export function hasDraft({ screen }: Signals): boolean {
  return !showsEmptyInput(screen);
}

/** Permissions and questions share one title, so the dialog gets a moment to show which it is. */
function readUndrawn({ title, now, previous }: Signals): Reading {
  const recheckAt = (title?.at ?? 0) + drawMs;
  if (previous?.activity === "working" && now < recheckAt) return { ...previous, recheckAt };
  return { activity: "waiting", source: "title", waitingFor: previous?.waitingFor ?? { kind: "permission" } };
}

/** Gemini restarts itself after a trust dialog, and may after a login. */
function isOpening({ previous }: Signals): boolean {
  return !previous || previous.activity === "starting" || /trust|auth/.test(previous.waitingFor?.kind ?? "");
}

/** The title says "Ready" and the input box is drawn well before a resumed chat has loaded. */
function readOpening({ title, screen, quiet, now, startedAt, notes }: Signals, source: string): Reading {
  const { loadedAt, resumedFrom }: GeminiNotes = notes;
  const starting = { activity: "starting", source } as const;
  if (!quiet || !showsEmptyInput(screen) || (resumedFrom !== undefined && !loadedAt)) return starting;
  const shownAt = title?.at ?? startedAt;
  const loaded = loadedAt !== undefined && (resumedFrom === undefined || loadedAt >= shownAt);
  const recheckAt = shownAt + patienceMs;
  return loaded || now >= recheckAt ? { activity: "idle", source } : { ...starting, recheckAt };
}

function readRest(signals: Signals, drawn: Screen | undefined, source: string): Reading | undefined {
  const { title, quiet, now, previous } = signals;
  if (source === "screen") return readUntitled(signals);
  const recheckAt = (title?.at ?? 0) + drawMs;
  if (previous && previous.activity !== "idle" && !(drawn && quiet) && now < recheckAt)
    return { ...previous, recheckAt };
  return { activity: "idle", source, ...endingOn(drawn) };
}

/** A quick turn can come and go between two looks, so a typed prompt that has left the input box counts as one. */
function readUntitled({ screen, quiet, now, previous, promptTypedAt }: Signals): Reading | undefined {
  const source = "screen";
  if (!quiet || !screen) return undefined;
  if (previous?.activity !== "idle") return { activity: "idle", source, memo: promptTypedAt, ...endingOn(screen) };
  const isNew = promptTypedAt !== undefined && previous.memo !== promptTypedAt && screen.at > promptTypedAt;
  return isNew && showsEmptyInput(screen) ? { activity: "working", source, recheckAt: now + 1 } : undefined;
}

function showsEmptyInput(screen: Screen | undefined): boolean {
  return screen !== undefined && lastLines(screen, 8).some((line) => emptyInput.test(line));
}

/** Gemini's own remarks begin in the first column, where nothing that the model writes can stand. */
function endingOn(screen: Screen | undefined): Pick<Reading, "outcome" | "error"> {
  const lines = screen?.lines ?? [];
  const input = lines.findLastIndex((line) => /^(│ | )[>*!] /.test(line));
  const said = lines.slice(0, input).findLastIndex((line) => /^(✦| >) /.test(line));
  const remarks = lines.slice(said + 1, input);
  const failure = remarks.findIndex((line) => line.startsWith("✕ "));
  if (failure >= 0) return { outcome: "failed", error: paragraphsOf(remarks.slice(failure))[0]?.slice(2) };
  return remarks.some((line) => /^ℹ +Request cancelled/.test(line)) ? { outcome: "cancelled" } : {};
}
