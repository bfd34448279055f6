import type { Thread } from "@agentd/protocol";

/** A thread as stored: what clients see, less what is derived, plus what only the daemon needs. */
export interface ThreadRecord extends Omit<Thread, "capabilities"> {
  /** The thread's own arguments for the agent. */
  args?: string[];
  noRestart?: boolean;
  /** Whether the user gave the title, which a generated one then never replaces. */
  titleIsUsers?: boolean;
  /** Whether the agent was ever seen to work. Until then there may be no conversation to resume. */
  hadTurn?: boolean;
  /** Whether a turn has begun and not ended. */
  inTurn?: boolean;
  /** What the ACP agent offered when it last said. */
  offers?: { modes: boolean; models: boolean };
  /** The first prompt, where a crash may rerun the command. */
  launchPrompt?: string;
  /** Whether its last launch was given a stored key. */
  usesStoredKey?: boolean;
  lastCrashAt?: string;
}

/** A field set to undefined is removed. */
export type ThreadPatch = Partial<Omit<ThreadRecord, "key" | "agent">>;
