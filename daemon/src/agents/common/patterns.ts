import type { AgentDefinition } from "@agentd/protocol";
import type { Screen } from "../../runner/link.ts";
import type { Json, Reading, Signals } from "../signals.ts";
import { lastLines, oneLine, unboxed } from "./screen.ts";

const linesSearched = 5;
/** How long a program may print nothing at all before it counts as started. */
const silentStartMs = 2000;

/** The state of a program that sends no reports: from its output, and once that is quiet, from its patterns. */
export function readPatterns(signals: Signals, definition: AgentDefinition): Reading {
  const { screen, quiet, now, startedAt, previous } = signals;
  const memo = previous?.memo;
  if (!quiet) return { ...busy(signals, "output"), memo };
  if (!screen && now < startedAt + silentStartMs) {
    return { activity: "starting", source: "output", recheckAt: startedAt + silentStartMs };
  }

  const lines = screen ? lastLines(screen, linesSearched) : [];
  const asking = lastMatch(lines, usable(definition.activityPatterns?.askingPatterns));
  const ready = readyPatterns(definition);
  const question = lines.slice(asking).join("\n").trimEnd();
  if (asking >= 0 && !wasAnswered(question, memo, ready)) {
    const summary = oneLine(unboxed(lines[asking] ?? ""));
    const isSame = previous?.activity === "waiting" && typeof memo === "string" && question.startsWith(memo);
    const waitingFor = { kind: "question", summary: isSame ? previous.waitingFor?.summary : summary } as const;
    return { activity: "waiting", source: "screen", waitingFor, memo: isSame ? memo : question };
  }

  if (ready.length > 0 && !(screen && showsPrompt(screen, ready))) return { ...busy(signals, "screen"), memo };
  return { activity: "idle", source: ready.length > 0 ? "screen" : "output", memo };
}

export function readyPatterns(definition: AgentDefinition): string[] {
  return usable(definition.activityPatterns?.readyPatterns);
}

/** A new thread is at work on its first prompt at once. What a resumed one prints first is no turn. */
function busy({ resumed, previous }: Signals, source: string): Reading {
  const loading = resumed && (previous?.activity ?? "starting") === "starting";
  return { activity: loading ? "starting" : "working", source };
}

/**
 * An earlier prompt stays in view while the program works or asks, so only the one at the cursor counts, or a
 * last line that ends with it. A program that hides the cursor redraws, and leaves no earlier prompts behind.
 */
function showsPrompt(screen: Screen, patterns: string[]): boolean {
  const { lines, cursor } = screen;
  if (cursor.hidden) return lastMatch(lastLines(screen, linesSearched), patterns) >= 0;
  const fromCursor = [(lines[cursor.row] ?? "").padEnd(cursor.column), ...lines.slice(cursor.row + 1)];
  if (fromCursor.some((line) => line.trim() !== "")) return lastMatch(fromCursor, patterns) >= 0;
  return patterns.some((pattern) => lines.at(-1)?.endsWith(pattern.trimEnd()));
}

/** A question that is still in view is over once more lines follow it, after an answer or with a prompt among them. */
function wasAnswered(question: string, asFirstSeen: Json, ready: string[]): boolean {
  if (typeof asFirstSeen !== "string" || !question.startsWith(asFirstSeen)) return false;
  const [answer = "", ...below] = question.slice(asFirstSeen.length).split("\n");
  return (
    below.length > 0 &&
    (answer.trim() !== "" ||
      lastMatch(
        below.map((line) => `${line} `),
        ready,
      ) >= 0)
  );
}

function lastMatch(lines: string[], patterns: string[]): number {
  return lines.findLastIndex((line) => patterns.some((pattern) => line.includes(pattern)));
}

function usable(patterns: string[] = []): string[] {
  return patterns.filter((pattern) => pattern.trim() !== "");
}
