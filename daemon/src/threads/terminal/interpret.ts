import { isDeepStrictEqual } from "node:util";
import type { WaitingFor } from "@agentd/protocol";
import type { Reading } from "../../agents/signals.ts";
import type { Screen } from "../../runner/link.ts";
import type { Step } from "../driver.ts";
import { readingOf, signalsAt, type TerminalMemory } from "./memory.ts";

type TerminalStep = Step<TerminalMemory>;

/** How long an idle agent may sit on a prompt. */
const takenWithinMs = 30_000;
const noTurnAfterMs = 2000;
/** An interrupted agent needs a moment to put the prompt back in its input box. */
const afterCancelMs = 500;

const plainSummaries: Record<WaitingFor["kind"], string> = {
  permission: "Asks for permission",
  question: "Asks a question",
  trust: "Asks whether to trust this folder",
  auth: "Needs a login or a valid key",
};

/** Reads the signals as they stand at `now`, and tells the thread what has changed. */
export function interpret(step: TerminalStep, now: number): void {
  const { memory, run, observe } = step;
  const { behaviour, definition } = run.agent;
  const before = readingOf(memory);
  const signals = signalsAt(memory, now);
  const reading = behaviour.readState(signals, definition) ?? (before && { ...before, recheckAt: undefined });
  if (reading) {
    memory.signals.previous = reading;
    if (reading.activity !== before?.activity) {
      memory.since = now;
      memory.dismissedAuth = undefined;
    }
    report(step, reading, before, now);
  }
  if (!run.thread.knowsWhenReady && behaviour.knowsWhenReady(signals, definition))
    observe.changed({ knowsWhenReady: true });
  if (memory.hold && memory.hold.until <= now) memory.hold = undefined;
  if ((pendingDeadline(memory) ?? Number.POSITIVE_INFINITY) <= now) giveUpWaiting(step);
}

/** The next moment at which `interpret` would find something new without a new signal. */
export function nextDeadline(memory: TerminalMemory): number | undefined {
  const times = [readingOf(memory)?.recheckAt, memory.hold?.until, pendingDeadline(memory)].filter(
    (time) => time !== undefined,
  );
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** Whether the agent only reports that its last turn was refused, and shows no dialog. */
export function isFailedLogin(reading: Reading | undefined): boolean {
  return reading?.waitingFor?.kind === "auth" && reading.outcome === "failed";
}

export function losePrompt({ memory, run, observe }: TerminalStep, id: string, reason: string): void {
  observe.promptLost(id, reason);
  memory.pending = undefined;
  // Whatever was typed must not be joined to the next prompt.
  if (run.agent.behaviour.clearDraftKeys) memory.leftover = true;
  else memory.signals.draftLength = Number.MAX_SAFE_INTEGER;
}

function report(step: TerminalStep, reading: Reading, before: Reading | undefined, now: number): void {
  const { memory, run, observe } = step;
  const { activity, source } = reading;
  if (memory.signals.report && !memory.hasReported) firstReport(step, now);
  if (activity === "working") {
    if (before?.activity !== "working") memory.cancelling = undefined;
    beginTurn(step, source);
  } else if (activity === "idle" || (memory.dismissedAuth && isFailedLogin(reading))) {
    endTurn(step, reading, now);
    observe.activity("idle", source);
  } else if (activity === "waiting") {
    const isNews = before?.activity !== "waiting";
    // A quick agent gets from a typed prompt to a dialog between two looks.
    if (isNews && memory.pending && !memory.pending.carried && !memory.pending.needsNoTurn) beginTurn(step, source);
    if (reading.outcome) endTurn(step, reading, now);
    observe.waiting(requestOf(step, reading, run.thread.waitingFor, before), source);
  }
}

/** What a program prints before it first reports `idle` was its start-up, though it was taken for a turn. */
function firstReport({ memory, run, observe }: TerminalStep, now: number): void {
  memory.hasReported = true;
  if (!run.thread.inTurn || memory.signals.report?.state !== "idle") return;
  observe.changed({ inTurn: undefined });
  if (memory.taken) memory.pending = { ...memory.taken, at: now };
}

function beginTurn({ memory, observe }: TerminalStep, source: string): void {
  memory.taken = memory.pending ?? memory.taken;
  if (memory.pending) observe.promptTaken(memory.pending.id);
  memory.pending = undefined;
  observe.activity("working", source);
}

function endTurn({ memory, run, observe }: TerminalStep, reading: Reading, now: number): void {
  if (!run.thread.inTurn) return;
  const outcome = reading.outcome ?? (memory.cancelling ? "cancelled" : "finished");
  observe.turnEnded(outcome, { error: reading.error });
  if (outcome === "cancelled") memory.hold = { until: now + afterCancelMs, because: "working" };
  memory.cancelling = undefined;
}

function requestOf({ memory, run }: TerminalStep, reading: Reading, open?: WaitingFor, before?: Reading): WaitingFor {
  const { kind, summary, options, canAlways } = reading.waitingFor ?? { kind: "question" };
  const known = before?.waitingFor?.summary;
  const readsTheSame = open?.kind === kind && (summary === undefined || known === undefined || summary === known);
  const { inputAt = 0, answeredAt = 0 } = memory.signals;
  const gotVerdict = before?.verdicts !== undefined && (reading.verdicts ?? before.verdicts) !== before.verdicts;
  const isSame = readsTheSame && !(gotVerdict && Math.max(inputAt, answeredAt) > memory.since);
  if (!isSame) memory.requests++;
  // Remembered, so that a redraw that hides the summary for a moment cannot hide a change of dialog.
  reading.waitingFor = { kind, options, canAlways, summary: summary ?? (isSame ? known : undefined) };
  return {
    id: `${run.id}-${memory.requests}`,
    ...reading.waitingFor,
    summary: reading.waitingFor.summary ?? plainSummaries[kind],
  };
}

function pendingDeadline(memory: TerminalMemory): number | undefined {
  const { pending } = memory;
  if (pending?.at === undefined || readingOf(memory)?.activity !== "idle") return undefined;
  return Math.max(pending.at, memory.since) + (pending.needsNoTurn ? noTurnAfterMs : takenWithinMs);
}

function giveUpWaiting(step: TerminalStep): void {
  const { memory, observe } = step;
  const { pending } = memory;
  if (!pending) return;
  memory.pending = undefined;
  const reason =
    "The agent was not seen to take the prompt. Attach and look at its input box before you send it again.";
  if (pending.needsNoTurn) {
    observe.promptTaken(pending.id);
    observe.turnEnded("finished");
  } else if (pending.carried || isBackAtInput(pending.before, memory.signals.screen)) {
    observe.promptLost(pending.id, reason);
  } else {
    losePrompt(step, pending.id, reason);
  }
}

/** Whether the program has printed something and shows the same empty input line again, so that no text is left in it. */
function isBackAtInput(before: Screen | undefined, now: Screen | undefined): boolean {
  if (!before || !now || now.cursor.hidden || isDeepStrictEqual(before.lines, now.lines)) return false;
  const inputLine = before.lines[before.cursor.row];
  return Boolean(inputLine) && now.lines[now.cursor.row] === inputLine && now.cursor.column === before.cursor.column;
}
