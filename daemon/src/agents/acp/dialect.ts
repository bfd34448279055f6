import type { Diff, RequestDetail } from "@agentd/protocol";
import type { Place } from "../launch.ts";
import type { Refusal } from "../refusals.ts";

/** What an agent has said of a tool call, uncut. A permission request often repeats only a part of it. */
export interface Call {
  id: string;
  name?: string;
  title?: string;
  kind?: string;
  input?: unknown;
  /** In a request: the input that the updates of its call have given, without what the request adds. */
  announced?: unknown;
  diffs?: Diff[];
  paths?: string[];
  /** The text that comes with a call which has not begun. */
  note?: string;
  meta?: Record<string, unknown>;
  /** It was too large to keep. */
  isLost?: boolean;
}

/** Where a request is made. */
export interface Scene extends Place {
  nativeId?: string;
  /** The id of the latest call that may have moved the agent's shell. */
  lastMove?: string;
}

/** What one agent tells of its requests and its conversation outside the fields that ACP has for that. */
export interface AcpDialect {
  /** What its own record says of a call, for an agent that sends too little. */
  recorded?(callId: string, scene: Scene): Promise<Pick<Call, "name" | "input">>;
  /** Corrects or completes what the standard fields say of a call. */
  detail?(standard: RequestDetail, call: Call, scene: Scene): RequestDetail | Promise<RequestDetail>;
  /** For an agent whose shell keeps its directory from one command to the next. */
  movesShell?(call: Call): boolean;
  /** Whether a lasting option enters a mode that asks less, although its name does not say so. */
  switchesMode?(optionName: string, call: Call): boolean;
  /** The reason behind an error that gives none, for the turn that ran between two times. */
  explain?(error: string, scene: Scene, from: number, to: number): Promise<string | undefined>;
  /** What its own record says of the turn that has just failed. */
  refusal?(scene: Scene): Promise<Refusal | undefined>;
  /** Where its own record says that the conversation works, for an agent whose model can move it. */
  workingDirectory?(scene: Scene): Promise<string | undefined>;
  /** Whether an idle agent means to go on by itself later. */
  hasPlans?(scene: Scene): Promise<boolean>;
  /** The directory to which a prompt has moved the conversation, if it was the command for that. */
  movedBy?(prompt: string, reply: () => string): string | undefined;
  /** The conversation that an extension notification shows the agent to be in. */
  conversationIn?(method: string, params: unknown): string | undefined;
}
