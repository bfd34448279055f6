import type { AgentDefinition } from "@agentd/protocol";
import type { Screen } from "../../runner/link.ts";
import type { Reading, Signals } from "../signals.ts";
import { lastLines, oneLine, unboxed } from "./screen.ts";

const linesSearched = 5;
/** How long a program may print nothing at all before it counts as started. */
const silentStartMs = 2000;

/** The state of a program that sends no reports: from its output, and once that is quiet, from its patterns. */
export function readPatterns(signals: Signals, definition: AgentDefinition): Reading {
  const { screen, quiet, now, startedAt } = signals;
  if (!screen && now < startedAt + silentStartMs) {
    return { activity: "starting", source: "output", recheckAt: startedAt + silentStartMs };
  }
  if (screen && !quiet) return busy(signals, "output");

  const question = matchingLine(screen, usable(definition.activityPatterns?.askingPatterns));
  if (question !== undefined) {
    return { activity: "waiting", source: "screen", waitingFor: { kind: "question", summary: question } };
  }
  const ready = readyPatterns(definition);
  if (ready.length === 0) return { activity: "idle", source: "output" };
  return matchingLine(screen, ready) === undefined ? busy(signals, "screen") : { activity: "idle", source: "screen" };
}

export function readyPatterns(definition: AgentDefinition): string[] {
  return usable(definition.activityPatterns?.readyPatterns);
}

/** A new thread is at work on its first prompt at once. What a resumed one prints first is no turn. */
function busy({ resumed, previous }: Signals, source: string): Reading {
  const loading = resumed && (previous?.activity ?? "starting") === "starting";
  return { activity: loading ? "starting" : "working", source };
}

function matchingLine(screen: Screen | undefined, patterns: string[]): string | undefined {
  const lines = screen ? lastLines(screen, linesSearched) : [];
  const line = lines.findLast((text) => patterns.some((pattern) => text.includes(pattern)));
  return line === undefined ? undefined : oneLine(unboxed(line));
}

function usable(patterns: string[] = []): string[] {
  return patterns.filter((pattern) => pattern.trim() !== "");
}
