import type { AgentCapabilities, AgentDefinition, Profile, Quota, RequestDetail, WaitingFor } from "@agentd/protocol";
import type { Env } from "../base/env.ts";
import type { KeyStep } from "../link/link.ts";
import type { AcpBehaviour } from "./acp/behaviour.ts";
import type { AcpDialect } from "./acp/dialect.ts";
import type { Grammar } from "./common/grammar.ts";
import type {
  Additions,
  Command,
  ForkRequest,
  HeadlessRequest,
  LaunchRequest,
  LiveAgent,
  McpServer,
  Place,
  WatchContext,
} from "./launch.ts";
import type { Reading, Signals } from "./signals.ts";
import type { HistoryReader } from "./transcripts/reader.ts";

export interface ConversationStatus {
  /** Undefined where the agent's store cannot tell. */
  exists?: boolean;
  /** Who has it open, such as `process 4711`. */
  liveElsewhere?: string;
}

/** The tool call that a permission dialog is about. */
export interface OpenCall {
  /** The same for as long as one dialog is open, and another for the next, however alike they read. */
  id: string;
  detail: RequestDetail;
}

export type Decision = { type: "approve"; always?: boolean } | { type: "deny" } | { type: "answer"; text: string };

/** All that agentd does differently from agent to agent. The defaults read the definition's templates. */
export interface AgentBehaviour {
  /** The program whose presence on the PATH means that the agent is installed. */
  executable(definition: AgentDefinition, env: Env): string | undefined;
  /** Whether a new conversation takes an id chosen beforehand. */
  choosesId(definition: AgentDefinition): boolean;
  command(request: LaunchRequest): Command | Promise<Command>;
  headlessCommand(request: HeadlessRequest): Command | Promise<Command>;
  /**
   * Has the agent copy a conversation, without a model, and gives the id by which the copy is resumed over either
   * transport. Undefined: it has no way to. What it throws completes "could not fork:".
   */
  fork(request: ForkRequest): Promise<string | undefined>;
  /** Whether a prompt is a command line, which it runs unasked. It then has no conversation, and no model. */
  runsPrompts?: boolean;
  /** With it, the arguments that choose a conversation count only until the thread has one. */
  grammar?: Grammar;
  /** How its terminal UI gets one more MCP server, beside the user's own. */
  withMcpServer?(server: McpServer, place: Place): Additions;

  /** Pure. Undefined keeps the previous reading. */
  readState(signals: Signals, definition: AgentDefinition): Reading | undefined;
  /** Whether `idle` proves that no dialog is open. Without that, `send` needs `--raw`. */
  knowsWhenReady(signals: Signals | undefined, definition: AgentDefinition): boolean;
  /**
   * Positive proof, on the screen of this moment, that the open conversation's input box has the keyboard, whether
   * it is empty or not. No report is such proof: any text that the agent prints can forge one.
   */
  hasKeyboard(signals: Signals, definition: AgentDefinition): boolean;
  hasDraft(signals: Signals): boolean;
  /** Pure, from what `watch` has noted of the agent's own record. Undefined: not known, or not yet. */
  openCall?(signals: Signals): OpenCall | undefined;
  /** The id of the conversation that is open now. A different one means `/clear` or `/new`. */
  conversationId?(signals: Signals): string | undefined;
  /** For an agent that tells it in its title alone: as much of the id as stands there. */
  idInTitle?(title: string): string | undefined;
  /** The conversation that such an id, which is not the thread's, means. */
  completeId?(start: string, agent: Pick<LiveAgent, "nativeId" | "env">, signals: Signals): Promise<string | undefined>;
  /** The directory that the open conversation works in now, for an agent that can move it. */
  workingDirectory?(signals: Signals): string | undefined;
  /** The model that it uses now, as `--model` takes it. A person can choose another in its UI. */
  currentModel?(signals: Signals): string | undefined;
  /** In its place, where the name on the screen may say less than the launch was told: only a change of it counts. */
  shownModel?(signals: Signals): string | undefined;
  gauges?(signals: Signals): Gauges | undefined;
  /** Whether an idle agent means to go on by itself later, so that suspending it would lose that. */
  hasPlans?(signals: Signals): boolean;
  /** Follows signals outside the terminal, without polling. Begun anew when the id changes. Returns its end. */
  watch?(context: WatchContext): () => void;

  /** Whether the agent would run this text as a shell or slash command. */
  isCommand(text: string): boolean;
  /** Its prompts are run, not read, so agentd adds no words of its own. */
  takesCommandLines?: boolean;
  /** The keys that put a prompt into the input box, without sending it. Throws where it could not arrive as written. */
  promptKeys(text: string, signals: Signals): KeyStep[];
  /**
   * What comes next for a prompt that has been typed, given the screen of this moment. Asked only while `hasKeyboard`,
   * and again with a fresh screen until it says `submit`. Undefined: not yet. A throw fails the prompt.
   */
  nextForPrompt(text: string, signals: Signals): { submit: string } | { first: KeyStep[] } | undefined;
  /** Takes from the agent's record of a prompt what the agent itself has added, before the two are compared. */
  asTyped?(recorded: string): string;
  /** Texts in the title that mean that a dialog has opened. */
  dialogTitles: string[];
  /**
   * The keys for a decision, given the screen of this moment. Undefined: the dialog is not drawn yet.
   * Throws where it offers no such choice. Asked again, with a fresh screen, until the request is gone.
   */
  answerKeys(decision: Decision, request: WaitingFor, signals: Signals): KeyStep[] | undefined;
  /**
   * For a UI that keeps unread keys while it is busy, where a quick repeat would reach its next dialog:
   * how long before the same answer is typed again, or Enter for a prompt that still sits in the input box.
   */
  readsKeysWithinMs?: number;
  interruptKeys(signals: Signals): KeyStep[];
  /** For an agent whose commands outlive an interrupt: the variable that gives each of them the conversation's id. */
  commandVariable?: string;
  /** Keys that empty the input box, for an agent that puts an interrupted prompt back there. Undefined: not now. */
  clearDraftKeys?(signals: Signals): KeyStep[] | undefined;
  /** Whether a process below an idle agent is a background command, and not one of its own helpers. */
  isBackgroundCommand?(commandLine: string): boolean;

  /** Whether a conversation can go on only in the directory where it began. */
  staysInDirectory?: boolean;
  inspect(nativeId: string, place: Place): Promise<ConversationStatus>;
  /** The id of the directory's latest interactive conversation. */
  latest?(place: Place): Promise<string | undefined>;
  profiles?(place: Place): Promise<Profile[]>;
  /** Throws for a profile that the agent would not load. */
  checkProfile?(profile: string, place: Place, definition: AgentDefinition): Promise<void>;
  /** The arguments with which the agent itself says whether it is logged in: it exits with 1 if not. */
  loginStatusArgs?: string[];
  /** The command with which a user logs in. */
  loginCommand?: string;

  /** Variables that say where conversations are kept: a resume never refreshes them. */
  locatingVariables: string[];
  /** What, beside those and its key, decides whose plan a launch draws on: variables, and the thread's options. */
  account?: { variables: string[]; options?: ("model" | "profile")[] };
  /** Variables by which this agent marks its children. A trailing `*` matches a prefix. */
  childMarkers: string[];
  /** npm packages for `agent install`: the agent, and its ACP adapter at an exact version. */
  packages?: string[];

  history?: HistoryReader;
  acp?: AcpBehaviour;
  acpDialect?: AcpDialect;
}

export interface BuiltInAgent {
  definition: AgentDefinition;
  /** Those that the definition alone does not show. */
  capabilities: Partial<AgentCapabilities>;
  overrides: Partial<AgentBehaviour>;
}

export interface RegisteredAgent {
  definition: AgentDefinition;
  capabilities: AgentCapabilities;
  behaviour: AgentBehaviour;
  isBuiltIn: boolean;
}

/** What a terminal agent knows of its usage, and leaves out of its transcript. */
export interface Gauges {
  contextSize: number;
  quota?: Quota;
}
