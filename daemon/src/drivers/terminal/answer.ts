import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { AgentdError, hasCode, type WaitingFor } from "@agentd/protocol";
import type { Decision } from "../../agents/behaviour.ts";
import type { Signals } from "../../agents/signals.ts";
import type { KeyStep } from "../../link/link.ts";
import { interpret, isFailedLogin } from "./interpret.ts";
import { look } from "./look.ts";
import type { TerminalRun } from "./memory.ts";
import { readingOf } from "./memory.ts";
import { untilKeysAreRead } from "./unread-keys.ts";

const answerWithinMs = 20_000;
/** Longer than any agent takes to report that a dialog has closed, so that a repeat cannot hit the next one. */
const repeatAfterMs = 1000;
const lookAgainAfterMs = 150;
const interruptAttempts = 3;
const interruptRepeatMs = 3000;

/** Types the answer until the request is gone: agents drop keys for a moment after they open a dialog. */
export async function answerDialog(run: TerminalRun, request: WaitingFor, decision: Decision): Promise<void> {
  if (decision.type === "deny" && isFailedLogin(readingOf(run.memory))) {
    run.update((step) => {
      step.memory.dismissedAuth = true;
      interpret(step, Date.now());
    });
    return;
  }
  if (decision.type === "deny") noteCancelling(run);

  // An agent may start over after a trust dialog.
  const isGone = (): boolean =>
    run.thread.waitingFor?.id !== request.id || readingOf(run.memory)?.activity === "starting";
  const deadline = Date.now() + answerWithinMs;
  let lastTyped: KeyStep[] | undefined;
  let unreadUntil = 0;
  let areRead = true;
  let hasOnlyMoved = true;
  while (!isGone() && Date.now() < deadline) {
    const { signals, position } = await look(run);
    if (isGone()) break;
    const steps = run.agent.behaviour.answerKeys(decision, asOnScreen(request, signals), signals);
    // An unknown program may keep unread keys for its next question.
    const mayType = steps && (run.agent.isBuiltIn || onlyMoves(steps) || !lastTyped || onlyMoves(lastTyped));
    const isRepeat = steps !== undefined && isDeepStrictEqual(steps, lastTyped);
    if (mayType && isRepeat && !areRead) {
      areRead = await untilKeysAreRead(run, () => !isGone() && Date.now() < deadline);
      if (areRead) continue;
    }
    const mayBeUnread = isRepeat && (!areRead || Date.now() < unreadUntil);
    const typed = mayType && !mayBeUnread && (await type(run, steps, position));
    // If the first keys were only slow, these land in the input box.
    if (typed && lastTyped) noteLeftover(run);
    if (typed) {
      [lastTyped, areRead] = [steps, false];
      hasOnlyMoved &&= onlyMoves(steps);
      unreadUntil = Date.now() + (run.agent.behaviour.readsKeysWithinMs ?? 0);
    }
    await run.until(isGone, typed && !onlyMoves(steps) ? repeatAfterMs : lookAgainAfterMs);
  }

  const { key } = run.thread;
  if (!isGone()) {
    throw new AgentdError(
      "ANSWER_NOT_TAKEN",
      `The agent did not take the answer. "agentctl attach ${key}" shows its dialog.`,
    );
  }
  // No move of the cursor settles a permission, so something else has ended it: a person, or more being known of it.
  if (!lastTyped || (request.kind === "permission" && hasOnlyMoved)) {
    throw new AgentdError(
      "REQUEST_STALE",
      `That request of ${key} was answered by someone else first, or has changed. "agentctl show ${key}" has the open one.`,
    );
  }
}

export async function interruptTurn(run: TerminalRun): Promise<void> {
  const { turn } = run.thread;
  const isOver = (): boolean => run.thread.turn !== turn;
  noteCancelling(run);
  // A second Ctrl-C could end a program of which nothing is known.
  for (let left = run.agent.isBuiltIn ? interruptAttempts : 1; left > 0 && !isOver(); left--) {
    const { signals } = await look(run);
    if (isOver()) return;
    await type(run, run.agent.behaviour.interruptKeys(signals));
    if (left > 1) await run.until(isOver, interruptRepeatMs);
  }
}

/** Clients get the summary of the agent's record, but only the screen's can tell whether its dialog is still there. */
function asOnScreen(request: WaitingFor, { previous }: Signals): WaitingFor {
  return { ...request, summary: previous?.waitingFor?.summary ?? request.summary };
}

function noteCancelling(run: TerminalRun): void {
  run.update(({ memory }) => {
    memory.cancelling = true;
    memory.leftover = true;
  });
}

function noteLeftover(run: TerminalRun): void {
  run.update(({ memory }) => {
    memory.leftover = true;
  });
}

async function type(run: TerminalRun, steps: KeyStep[], ifAt?: number): Promise<boolean> {
  try {
    return (await run.runner.request("type", { id: `keys:${randomUUID()}`, steps, ifAt })).typed;
  } catch (error) {
    if (!hasCode(error, "CONNECTION_LOST")) throw error;
    // An agent may exit on the first key, and take its runner with it before the last.
    if ((await run.untilEnded(answerWithinMs)) && run.thread.exit?.code !== undefined) return true;
    throw error;
  }
}

function onlyMoves(steps: KeyStep[]): boolean {
  return steps.every((step) => typeof step !== "string" || /^(\x1b[[O][A-D])+$/.test(step));
}
