import type { Prompt, Retrying, TerminalSize, Transport, TurnOutcome, WaitingFor, Warning } from "@agentd/protocol";
import type { Decision, RegisteredAgent } from "../agents/behaviour.ts";
import type { LaunchRequest, Place } from "../agents/launch.ts";
import type { Refusal } from "../agents/refusals.ts";
import type { Env } from "../base/env.ts";
import type { Journaled, ProcessEntry, ProcessSpec } from "../link/link.ts";
import type { Hold } from "../store/holds.ts";
import type { ThreadPatch, ThreadRecord } from "../store/thread-record.ts";
import type { Reply, TurnRecord } from "../store/turns.ts";
import type { Runner } from "./runner.ts";

/**
 * What differs between the transports. A driver keeps what it knows of a run in `Memory`, which is
 * plain JSON, stored in the same transaction as the journal's position.
 */
export interface Driver<Memory = unknown, Entry = unknown, Requests = unknown> {
  readonly traits: Traits;
  /** Throws for an agent that cannot run this way at all. */
  assertSupports(agent: RegisteredAgent): void;
  /** Throws, before anything is made for a new thread, what is sure to refuse it. */
  checkStart(agent: RegisteredAgent, wanted: Pick<ThreadRecord, "model" | "mode">, place: Place): Promise<void>;
  abilities(agent: RegisteredAgent): Abilities;
  prepare(launch: Launch): Promise<Prepared<Memory>>;
  /**
   * For an entry that takes a look at some files, which `apply` cannot wait for: the work that adds to it what they say.
   * That is done once all entries before it are stored. Only the work may throw.
   */
  lookUp?(
    entry: Journaled<Entry | ProcessEntry>,
    run: Run<Memory, Requests>,
  ): (() => Promise<Journaled<Entry | ProcessEntry>>) | undefined;
  /** Inside a transaction that may be rolled back and repeated: other effects wait for `db.afterCommit`. */
  apply(entries: Journaled<Entry | ProcessEntry>[], step: Step<Memory>): void;
  /** The same as several entries, where it holds several records, so that one can be skipped alone. */
  split?(entry: Journaled<Entry | ProcessEntry>): Journaled<Entry | ProcessEntry>[];
  /**
   * In place of `apply` for an entry at which that threw. It keeps a turn's end and a request, and leaves nothing to be
   * approved on what was known before. If it throws too, the agent is killed, as nobody could follow it.
   */
  skip(entry: Journaled<Entry | ProcessEntry>, step: Step<Memory>): void;
  /** Begins any watchers and timers that the run needs, and returns their end. */
  follow?(run: Run<Memory, Requests>): () => void;
  /** Why an idle agent cannot be given a prompt yet. */
  holds?(memory: Memory, agent: RegisteredAgent): Hold | undefined;
  /** Whether ending an idle agent would lose something, such as a person's draft. */
  mustStayUp?(run: Run<Memory, Requests>): boolean;
  /** The same where it takes a look at the agent's files. Asked when the time is up. */
  hasPlans?(run: Run<Memory, Requests>): Promise<boolean>;
  /** Resolves once `checkPrompt` can judge a run that has only just begun. */
  untilKnown?(run: Run<Memory, Requests>): Promise<void>;
  /** Throws for a prompt that this thread would never be given. */
  checkPrompt?(
    prompt: Pick<Prompt, "text" | "raw" | "attachments">,
    agent: RegisteredAgent,
    memory?: Memory,
    thread?: ThreadRecord,
  ): void;
  /**
   * Hands a prompt to the runner; the journal tells what became of it. May be repeated for one prompt.
   * False: not now, and nothing was done. A throw other than CONNECTION_LOST fails the prompt.
   */
  deliver(run: Run<Memory, Requests>, prompt: Prompt): Promise<boolean>;
  /** Resolves once the request is no longer open. */
  respond(run: Run<Memory, Requests>, request: WaitingFor, decision: Decision): Promise<void>;
  /** The reply to a prompt whose turn has ended, where only the running agent's terminal has it yet. */
  latestReply?(run: Run<Memory, Requests>, promptId: string): Promise<string | undefined>;
  /** The mode that a thread is in, where a person can change that without agentd being told. */
  shownMode?(
    thread: ThreadRecord,
    agent: RegisteredAgent,
    env: Env,
    run?: Run<Memory, Requests>,
  ): Promise<string | undefined>;
  /** What to show for a run whose runner was lost, and left no last words. */
  lastScreen?(memory: Memory): string | undefined;
  /** Asks the agent to end its turn. The caller waits for that. */
  interrupt(run: Run<Memory, Requests>): Promise<void>;
}

export type Drivers = Record<Transport, Driver>;

/** What the lifecycle has to know of a transport. */
export interface Traits {
  /** Whether a person can end the agent from within, so that a clean exit is no crash. */
  canBeQuit: boolean;
  /** Whether it has a connection, which must come up in time and can be lost. Its last words are then its stderr. */
  connects: boolean;
  /** Whether a turn goes on after a denial. Interrupting one that has just ended must then do no harm. */
  goesOnWhenDenied?: boolean;
  /** Where a thread goes on if this way does not work. */
  fallsBackTo?: Transport;
}

/** What one agent can do over one transport. */
export interface Abilities {
  /** A new conversation takes an id chosen beforehand. */
  choosesId: boolean;
  resumesById: boolean;
  /** It can take up a directory's latest conversation, without anyone knowing which that is. */
  continuesBlindly: boolean;
  /** It may do its one task and exit, which then finishes its turn. */
  mayBeOneShot: boolean;
}

export interface Launch {
  thread: ThreadRecord;
  agent: RegisteredAgent;
  /** Its `env` is final, stored key included. */
  request: LaunchRequest;
  /** The id of `request.prompt`. */
  promptId?: string;
  size: TerminalSize;
  /** Where its runner will listen. */
  runnerSocket: string;
}

export interface Prepared<Memory> {
  spec: ProcessSpec & { transport: string };
  memory: Memory;
  carriesPrompt: boolean;
  /** The conversation's id, where it is not the one in the request. */
  nativeId?: string;
  /** The mode that it runs in. */
  mode?: string;
}

/** One launch of one agent process. */
export interface Run<Memory, Requests> {
  readonly id: string;
  readonly startedAt: number;
  readonly runner: Runner<Requests>;
  /** As stored now. After `/clear` this is another thread. */
  readonly thread: ThreadRecord;
  readonly agent: RegisteredAgent;
  readonly memory: Memory;
  /** Whether agentd itself is ending it. */
  readonly isEnding: boolean;
  /** The journal position that has been stored. */
  readonly position: number;
  /** The launch environment, without stored keys. */
  readonly env: Record<string, string>;
  readonly scratchDir: string;
  /** A prompt of this thread, whole. */
  prompt(id: string): Prompt | undefined;
  /** The same without the stored keys, should the agent have been given one. */
  redacted<T>(value: T): T;
  /**
   * Changes memory and thread in one transaction. A change that a timer or the agent can repeat needs a `topic`: while
   * the disk is full, it replaces the waiting one with that topic.
   */
  update(change: (step: Step<Memory>) => void, topic?: string): void;
  /** Calls back after each stored step. Returns its end. */
  onStep(listener: () => void): () => void;
  /** Whether the condition came true, checked now and after each step, before the time or the run was over. */
  until(condition: () => boolean, timeoutMs: number): Promise<boolean>;
  /** Whether it ended in time. */
  untilEnded(timeoutMs: number): Promise<boolean>;
}

export interface Step<Memory> {
  /** Change it in place. */
  readonly memory: Memory;
  readonly run: Pick<Run<Memory, unknown>, "id" | "thread" | "agent" | "env" | "scratchDir" | "isEnding" | "prompt">;
  readonly observe: Observer;
}

/** Of an agent's own plan to take up its failed turn once the limit has reset. `cancelled`: by a person. */
export type OwnResume = "planned" | "cancelled" | "lapsed";

export interface Ending extends Refusal {
  error?: string;
  reply?: Reply;
  endedAt?: string;
}

/** How a driver tells the thread what it has seen. Repeating a fact is harmless. */
export interface Observer {
  /** Dates all that follows. In epoch milliseconds, and in the past while a journal is replayed. */
  seenAt(time: number): void;
  /** Call `turnEnded` before the `idle` that follows a turn. */
  idle(source: string): void;
  /** Begins a turn, if none is running: that of the prompt last taken, or else as `start` says. */
  working(source: string, start?: Pick<TurnRecord, "startedBy" | "startedAt" | "firstItem">): void;
  waiting(request: WaitingFor, source: string): void;
  /** A person has pressed a key at the open request. Should it now close, it was they who decided. */
  answeredInTerminal(): void;
  /** A request that was allowed as it was asked, under YOLO. */
  approvedUnasked(request: WaitingFor): void;
  /** The agent's id for the open conversation. Another than the one known begins a new thread. */
  identified(nativeId: string): void;
  /** The directory that the conversation works in now. */
  workingIn(cwd: string): void;
  /** The prompt may have reached the agent, so it is never sent again. */
  promptSent(id: string): void;
  promptTaken(id: string): void;
  promptLost(id: string, reason: string): void;
  turnEnded(outcome: TurnOutcome, details?: Ending): void;
  /** In a turn: the request that the agent is repeating, if any. */
  retrying(retry: Retrying | undefined): void;
  goesOnByItself(will: OwnResume): void;
  personTyped(): void;
  /** What the terminal showed of a prompt's turn, once no more can be added to that. */
  replied(promptId: string, reply: string): void;
  /** Why the agent cannot be given a prompt although it may be idle. Replaces the last. */
  held(hold: Hold | undefined): void;
  changed(patch: ThreadPatch): void;
  notice(notice: Warning): void;
  /** A tool ran or a person typed: the idle timer starts over. */
  touched(): void;
}
