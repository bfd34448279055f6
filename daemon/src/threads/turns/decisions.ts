import { AgentdError, hasCode, type WaitingFor } from "@agentd/protocol";
import type { Decision } from "../../agents/behaviour.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { ActiveRun } from "../../runs/run.ts";
import type { Runs } from "../../runs/runs.ts";
import type { PromptRecord, PromptStore } from "../../store/prompts.ts";
import type { RequestStore, Ruling } from "../../store/requests.ts";
import type { ThreadRecord } from "../../store/thread-record.ts";
import type { TurnStore } from "../../store/turns.ts";
import type { Hooks } from "../hooks.ts";

interface Deps {
  requests: RequestStore;
  prompts: PromptStore;
  turns: TurnStore;
  runs: Runs;
  hooks: Hooks;
}

const interruptWithinMs = 15_000;

/** Answers what agents ask, and interrupts them. Of several answers to one request, the first wins. */
export class Decisions {
  private readonly answering = new KeyedMutex();
  private readonly endingCommands = new KeyedMutex();

  constructor(private readonly deps: Deps) {}

  /** The reason goes ahead of all other prompts. Returns that prompt. */
  async denyBecause(thread: ThreadRecord, reason: string, requestId = thread.waitingFor?.id): Promise<PromptRecord> {
    const { prompts } = this.deps;
    const run = this.runOf(thread);
    const { key, turn } = run.thread;
    const { kind } = openRequest(run, requestId);
    if (kind === "trust" || kind === "auth") {
      throw new AgentdError("UNSUPPORTED", `${key} takes no prompt before that is settled. Deny it without a reason.`);
    }
    if (run.agent.behaviour.takesCommandLines) {
      throw new AgentdError("UNSUPPORTED", `${key} would run a reason as a command. Deny it without one.`);
    }
    const text = `I denied your last request. ${reason}`;
    run.driver.checkPrompt?.({ text }, run.agent, run.memory, run.thread);

    // First, since the queue moves as soon as the turn is over.
    const prompt = prompts.add(key, { text }, "front");
    await this.respond(thread, { type: "deny" }, requestId).catch((error: unknown) => {
      const stored = prompts.find(prompt.id);
      if (stored?.state === "queued" && !stored.sent) prompts.withdraw(stored);
      throw error;
    });
    if (run.driver.traits.goesOnWhenDenied && turn && run.thread.turn === turn) await run.driver.interrupt(run);
    return prompt;
  }

  async respond(
    thread: ThreadRecord,
    decision: Decision,
    requestId = thread.waitingFor?.id,
    by?: Pick<Ruling, "decidedBy" | "rule">,
  ): Promise<void> {
    const { requests } = this.deps;
    const { key } = thread;
    await this.answering.run(key, async () => {
      const run = this.runOf(thread);
      const request = openRequest(run, requestId);
      assertFits(decision, request, key);
      // A prompt that came with the command has been waiting behind this dialog.
      if (request.kind === "trust" && decision.type === "approve" && run.thread.queued) {
        await this.deps.hooks.run("beforePrompt", run.thread, run.env);
      }
      // On a full disk this refuses the answer, which would be without its record.
      requests.intend(run.key, request.id, { ...rulingOf(decision), ...by });
      run.amend({ touchedAt: Date.now() });
      await run.driver.respond(run, request, decision).catch((error: unknown) => {
        if (hasCode(error, "REQUEST_STALE")) requests.retract(run.key, request.id);
        else requests.intend(run.key, request.id, undefined);
        throw error;
      });
    });
  }

  async interrupt(thread: ThreadRecord, { turn = thread.turn, timeoutMs = interruptWithinMs } = {}): Promise<void> {
    const { key, state } = thread;
    const lack = "has no turn to interrupt";
    const run = this.runOf(thread, lack);
    if (!thread.turn) throw new AgentdError("NOTHING_PENDING", `${key} ${lack}: it is ${state}.`);
    if (turn !== thread.turn) {
      throw new AgentdError("REQUEST_STALE", `${key} is in turn ${thread.turn}, not ${turn}, and was not interrupted.`);
    }
    const ending = this.endTurn(run, thread.turn, timeoutMs);
    if (run.agent.behaviour.commandVariable) void this.endingCommands.run(key, () => ending.catch(() => {}));
    await ending;
  }

  /** Resolves once no interrupt is still ending commands of the thread. Never rejects. */
  commandsEnded(key: string): Promise<void> {
    return this.endingCommands.run(key, () => {});
  }

  private async endTurn(run: ActiveRun, turn: number, timeoutMs: number): Promise<void> {
    const { key } = run.thread;
    const isOver = (): boolean => run.thread.turn !== turn;
    await run.driver.interrupt(run);
    if (await run.until(isOver, timeoutMs)) return this.endCommands(run, turn);
    if (run.ended) return;
    throw new AgentdError(
      "ANSWER_NOT_TAKEN",
      `${key} is still at work. Attach to it, or end it with "agentctl stop ${key}".`,
    );
  }

  /** Or they would go on changing files after the turn's checkpoint. */
  private async endCommands(run: ActiveRun, turn: number): Promise<void> {
    const { key, nativeId } = run.thread;
    const { commandVariable } = run.agent.behaviour;
    const startedAt = this.deps.turns.find(key, turn)?.startedAt;
    if (!commandVariable || !nativeId || !startedAt) return;
    const commands = { assignment: `${commandVariable}=${nativeId}`, since: Date.parse(startedAt) };
    await run.runner.request("endCommands", commands).catch((error: unknown) => {
      // The turn has ended all the same. A runner that is gone took them along, and one of the first release cannot do it.
      if (!hasCode(error, "CONNECTION_LOST") && !hasCode(error, "UNSUPPORTED")) throw error;
    });
  }

  private runOf({ key, external, state }: ThreadRecord, lack = "is not asking for anything"): ActiveRun {
    const run = this.deps.runs.of(key);
    if (run) return run;
    if (external)
      throw new AgentdError("THREAD_LIVE_ELSEWHERE", `${key} is running outside agentd. Use its own terminal.`);
    throw new AgentdError("NOTHING_PENDING", `${key} ${lack}: it is ${state}.`);
  }
}

function openRequest({ thread: { key, state, waitingFor } }: ActiveRun, id: string | undefined): WaitingFor {
  if (waitingFor && waitingFor.id === id) return waitingFor;
  throw !waitingFor && id === undefined
    ? new AgentdError("NOTHING_PENDING", `${key} is not asking for anything: it is ${state}.`)
    : new AgentdError(
        "REQUEST_STALE",
        `That request is no longer open. "agentctl show ${key}" says what is asked now.`,
      );
}

function rulingOf(decision: Decision): Ruling {
  if (decision.type === "approve")
    return { decision: "approved", decidedBy: "user", always: decision.always || undefined };
  if (decision.type === "answer") return { decision: "answered", decidedBy: "user", answer: decision.text };
  return { decision: "denied", decidedBy: "user" };
}

/** Text never approves, and an approval never stands in for an answer. */
function assertFits({ type }: Decision, { kind, summary }: WaitingFor, key: string): void {
  const wanted = {
    permission: ["approve", `asks for permission (${summary}). Use "agentctl approve" or "agentctl deny"`],
    trust: ["approve", `asks whether to trust its folder. Use "agentctl approve" or "agentctl deny"`],
    question: ["answer", `asks a question (${summary}). Use "agentctl answer"`],
    auth: [
      "deny",
      `needs a login or a key. Use "agentctl key set", or attach and log in; "agentctl retry" then tries again`,
    ],
  }[kind];
  if (type !== "deny" && type !== wanted[0]) throw new AgentdError("UNSUPPORTED", `${key} ${wanted[1]}.`);
}
