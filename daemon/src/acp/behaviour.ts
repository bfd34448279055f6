import type { Command, LaunchRequest } from "../agents/behaviour.ts";

export interface AcpLaunch extends Omit<Command, "carriesPrompt"> {
  /** The `_meta` of the request that opens the session. */
  sessionMeta?: Record<string, unknown>;
  /** The mode to begin in, if the thread has none yet. */
  mode?: string;
  /** Further config options to set, by id. */
  options?: Record<string, string>;
  /** Whether the agent is told the requested model here, so that it need not be on offer. */
  carriesModel?: boolean;
  /** Arguments of the terminal UI that have no counterpart over ACP. The user is told. */
  unusedArgs?: string[];
}

/** Where one agent departs from the protocol, or needs more than its definition's `acpCommand`. */
export interface AcpBehaviour {
  launch(request: LaunchRequest): AcpLaunch | Promise<AcpLaunch>;
  /** Whether an extension notification shows the agent retrying a key that was rejected. */
  isRetryingKey?(method: string, params: unknown): boolean;
  /** What an update says in the agent's own dialect. Such an update is not read any further. */
  asideIn?(update: unknown): Aside | undefined;
  /** The error, for an agent that reports one as the last chunk of a turn that it calls finished. */
  errorInLastChunk?(text: string): string | undefined;
  /** Whether it takes back a turn that did not finish, so that a conversation of only those does not exist. */
  forgetsUnfinishedTurns?: boolean;
}

/** `failed`: whatever the stop reason says, the turn has failed, and its reply is the error. */
export type Aside = { mode: string } | { notice: string } | { failed: true };
