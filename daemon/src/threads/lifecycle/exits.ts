import { processTable } from "../../base/processes/table.ts";
import { isoTime } from "../../base/time.ts";
import type { ExitEntry, Journaled } from "../../link/link.ts";
import { describeExit } from "../../runs/exit.ts";
import type { ActiveRun } from "../../runs/run.ts";
import type { Settings } from "../../settings/settings.ts";
import type { ThreadPatch } from "../../store/thread-record.ts";
import { isVoluntary, judgeExit, mostRestarts, type Verdict } from "./exit-policy.ts";
import type { ObserverDeps } from "./observer.ts";
import { ThreadObserver } from "./observer.ts";

interface Deps extends ObserverDeps {
  settings: Settings;
}

/** Closes a run: its turn, its prompts, and what its thread does next. Part of the journal's transaction. */
export function settleExit(deps: Deps, run: ActiveRun, exit: Journaled<ExitEntry>): void {
  const { thread, record } = run;
  const verdict = judgeExit({
    exit,
    exitedAt: exit.at,
    rebooted: record.boot !== processTable.boot(),
    run: record,
    traits: run.driver.traits,
    askedForTrust: thread.waitingFor?.kind === "trust",
    restarts: thread.restarts,
    restart: thread.noRestart ? "never" : (run.agent.definition.restart ?? "auto"),
    disconnectedAt: thread.disconnectedAt,
    mayFallBack: deps.settings.current.acp.fallback,
  });
  const reason = reasonFor(exit, run);

  endTurn(deps, run, exit, verdict, reason);
  const screen = exit.tail || (run.driver.lastScreen?.(run.memory) ?? "");
  const isOnlyRecord = record.transport === "terminal" && !run.agent.behaviour.history;
  deps.threads.keepLastScreen(thread.key, screen, exit.wholeText ?? (isOnlyRecord ? screen : undefined));
  const why = verdict.action === "fail" && verdict.why ? `${reason}; ${verdict.why}` : reason;
  const patch: ThreadPatch = { exit: { reason: why, code: exit.code, signal: exit.signal, at: isoTime(exit.at) } };
  carryOut(deps, run, verdict, patch, reason);
}

function endTurn(deps: Deps, run: ActiveRun, exit: Journaled<ExitEntry>, verdict: Verdict, reason: string): void {
  const { prompts, settings, failures } = deps;
  const { thread, record } = run;
  const observe = new ThreadObserver(deps, run, exit.at);

  const { mayBeOneShot } = run.driver.abilities(run.agent);
  if (mayBeOneShot && !record.intent && exit.code === 0 && isVoluntary(exit) && thread.state !== "waiting") {
    observe.turnEnded("finished");
  } else {
    const next = verdict.action === "restart" ? " The agent is being restarted." : "";
    observe.turnEnded("cut", {
      error: `The turn was cut: ${record.intent ? "the agent was stopped" : reason}.${next}`,
    });
  }

  // A prompt that went with the command may have left no trace; the next launch can tell.
  for (const prompt of prompts.inState(thread.key, "queued")) {
    if (prompt.sent && (prompt.id !== record.carriedPrompt || thread.hadTurn)) {
      failures.promptLost(
        prompt.id,
        `The agent ended (${reason}) before it was seen to take the prompt.`,
        isoTime(exit.at),
      );
    }
  }

  const { followUp } = settings.current.restart;
  if (followUp && thread.turn && verdict.action === "restart" && !thread.held) {
    prompts.add(thread.key, { text: followUp }, "front");
    failures.overlook(thread.key);
  }
  observe.goesOnByItself("lapsed");
}

function carryOut(deps: Deps, run: ActiveRun, verdict: Verdict, patch: ThreadPatch, reason: string): void {
  const { threads, settings } = deps;
  const { key, disconnectedAt } = run.thread;
  const now = Date.now();
  const due = { at: now, boot: processTable.boot() };
  switch (verdict.action) {
    case "stop":
      threads.advance(key, "stop", { ...patch, stopReason: verdict.reason, disconnectedAt: undefined });
      return;
    case "fail":
      threads.advance(key, "fail", { ...patch, disconnectedAt: undefined });
      return;
    case "relaunch":
      threads.advance(key, "relaunch", { ...patch, transport: verdict.transport, relaunch: due });
      return;
    case "fallBack":
      threads.advance(key, "relaunch", { ...patch, relaunch: { ...due, fallBack: true }, disconnectedAt: undefined });
      return;
    case "restart": {
      const { attempt, mayRerun } = verdict;
      threads.advance(key, "relaunch", {
        ...patch,
        restarts: attempt,
        relaunch: { ...due, at: now + settings.current.restart.backoffMs * 2 ** (attempt - 1), mayRerun },
        disconnectedAt: run.driver.traits.connects ? (disconnectedAt ?? now) : undefined,
      });
      threads.notice(key, {
        code: "CRASHED",
        message: `The agent crashed (${reason}). Restart ${attempt} of ${mostRestarts}.`,
      });
    }
  }
}

function reasonFor(exit: ExitEntry, { driver, record: { intent } }: ActiveRun): string {
  const timedOut = intent === "startTimeout";
  const reason = `${timedOut ? "ACP did not come up in time: " : ""}${describeExit(exit)}`;
  const lastWords = exit.tail.trim().split("\n").slice(-3).join(" / ").slice(-500);
  return driver.traits.connects && lastWords && (!intent || timedOut)
    ? `${reason}; its stderr ends: ${lastWords}`
    : reason;
}
