import type { TerminalColors, TerminalSize } from "@agentd/protocol";

/** A new daemon talks to old runners, so everything in this file may only grow. */
export const linkVersion = 1;

/** Asks a runner whose socket has been removed to make it again. A process that does not know it ignores it. */
export const listenAgainSignal = "SIGURG";

export interface RunnerPlace {
  /** A private folder that exists, and that no other run has had. */
  dir: string;
  socket: string;
}

/** What a runner reads from its standard input: the spec holds secrets, so it is never in arguments or on disk. */
export interface Orders<Spec> {
  place: RunnerPlace;
  spec: Spec;
}

export interface ProcessSpec {
  /** A bare name is found on `env.PATH`. */
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** Texts that must not reach the journal, should the agent print them. */
  secrets: string[];
}

export interface TerminalSpec extends ProcessSpec {
  transport: "terminal";
  size: TerminalSize;
  /** For an agent whose terminal is the only record of what it said: journal each turn's text, and all of it at the end. */
  keepsText?: boolean;
  /** The id of the prompt that the command carries. */
  firstTurn?: string;
  /** Hold a person's keys back until `releaseKeys`. */
  holdsEarlyKeys?: boolean;
  /** For a shell. Without it `childInForeground` is always false, since off Linux it takes a `ps` for each screen. */
  runsJobs?: boolean;
}

/** What a journal holds: an entry, its number (from 1, gapless) and its time in epoch milliseconds. */
export type Journaled<Entry> = Entry & { position: number; at: number };

export type ProcessEntry = { type: "spawned"; pid: number } | ExitEntry;

/** Always the last entry, written once the agent's descendants have ended too. */
export interface ExitEntry {
  type: "exited";
  code?: number;
  /** By name, such as `SIGKILL`. */
  signal?: string;
  /** Set where the runner could not start the agent, gave up on it, or was itself lost. */
  failure?: string;
  /** The runner died without a word: under the daemon's eyes, or with the machine or while nobody watched. */
  lost?: "runner" | "reboot";
  /** Ctrl-C was the last key, and a moment before. */
  afterCtrlC?: boolean;
  /** The last screen, or the tail of stderr. */
  tail: string;
  /** A terminal's last screen together with what had scrolled off it. */
  wholeText?: string;
}

/** One OSC 7501 record. */
export interface StatusReport {
  state: string;
  /** Set on a record about a part of the program, such as a sub-agent or a start-up dialog. */
  id?: string;
  kind?: string;
  app?: string;
  /** Already decoded from base64. */
  message?: string;
}

export interface Screen {
  /** The visible rows, without trailing blanks. */
  lines: string[];
  /** By row, for those that the terminal wrapped onto the next: the blanks that they ended with. */
  wraps?: Record<number, string>;
  cursor: { row: number; column: number; hidden?: boolean };
  bracketedPaste: boolean;
  /** Whether the program has asked for mouse clicks. */
  mouse?: boolean;
  /** Whether a child of the agent, not the agent itself, is the terminal's foreground job. */
  childInForeground: boolean;
}

/** What the terminal has gained since a prompt was handed over. */
export interface TurnText {
  /** The prompt's id. */
  turn: string;
  text: string;
  lostStart: boolean;
  /** The cursor's line before the prompt was typed. Absent for one that went with the command. */
  inputLine?: string;
  cursorLine: string;
  exited?: boolean;
}

export type TerminalEntry =
  | { type: "report"; report: StatusReport }
  /** Not for a change in a spinner's frame alone. */
  | { type: "title"; title: string }
  /** OSC 9;4: 0 is none, 3 is busy. */
  | { type: "progress"; state: number }
  /** Output began after quiet. The echo of a person's typing and the redraw after a resize do not count. */
  | { type: "output" }
  /** Taken once output is quiet, shortly after a report, title or progress, and now and then in between. */
  | { type: "screen"; screen: Screen; quiet: boolean }
  /** What a person typed: `reset` emptied the input line, and then it grew by `delta` characters. */
  | { type: "input"; reset: boolean; delta: number }
  /** Written before the first key of a `type` request, so that no crash can lead to typing it twice. */
  | { type: "typing"; id: string }
  | { type: "typed"; id: string; aborted?: boolean }
  /** Written when the next prompt is typed, or the agent ends. */
  | ({ type: "turnText" } & TurnText);

export type KeyStep = string | Pause;

export interface Pause {
  pauseMs: number;
  /** Begin it once the cursor's line shows the previous keys, or after 10 s: a busy agent reads them late. */
  afterEcho?: boolean;
  /** Type no more unless the program shows that it is still reading a line, and has not acted on the previous keys. */
  unlessTaken?: boolean;
}

export interface TypeRequest {
  /** A runner ignores an id that it has seen, and answers as if it had typed. */
  id: string;
  steps: KeyStep[];
  /** The id of the prompt that these keys hand over. */
  turn?: string;
  /** Type nothing if the journal has gone past this position, or is about to: the decision is out of date. */
  ifAt?: number;
  /** Type nothing unless the screen is still this one. */
  ifScreen?: Screen;
  /** More keys are to follow: a person's stay held back for a while, and what is printed meanwhile is an echo. */
  continues?: boolean;
  /** After a pause, give up if a `blocked` report arrived meanwhile, or the title now holds one of these. */
  abortOnDialog?: { titles: string[] };
}

/** How the daemon follows a journal. */
export interface JournalRequests {
  hello(params: Record<string, never>): { version: number; position: number };
  /** Acknowledges everything up to `after`, and answers as soon as there is more. */
  read(params: { after: number }): { entries: Journaled<unknown>[] };
}

/** What every runner answers. */
export interface ProcessRequests {
  /** Ends the agent and its descendants, gently and then by force. Returns at once; `exited` follows. */
  stop(params: Record<string, never>): object;
  /** Ends the processes below the agent that have a variable, as `NAME=value`, and began since a time (epoch milliseconds). */
  endCommands(params: { assignment: string; since: number }): object;
  /** The command lines of the processes below the agent, and when each began (epoch milliseconds). */
  descendants(params: Record<string, never>): {
    processes: { pid: number; parent?: number; command: string; startedAt: number }[];
  };
}

export interface TerminalRequests extends ProcessRequests {
  /** A person's keys are held back until the last step is done. */
  type(params: TypeRequest): { typed: boolean };
  releaseKeys(params: Record<string, never>): object;
  screen(params: Record<string, never>): Screen;
  text(params: { scrollback: boolean }): { text: string };
  /** That of the latest prompt. */
  turnText(params: Record<string, never>): { text?: TurnText };
  /** Plain keys, as if a person had typed them. */
  keys(params: { data: string }): object;
}

export interface ViewOptions {
  size?: TerminalSize;
  colors?: TerminalColors;
  /** Whether the first repaint begins with the scrollback. */
  scrollback: boolean;
}

/** A viewer has a connection of its own. It sends these notifications, `view` first, and gets `output`. */
export interface ViewerMessages {
  view: ViewOptions;
  input: { data: string };
  resize: { size: TerminalSize };
}

export interface ViewerOutput {
  data: string;
  repaint?: boolean;
}

export type ParamsOf<Request> = Request extends (params: infer Params) => unknown ? Params : never;
export type ResultOf<Request> = Request extends (params: never) => infer Result ? Awaited<Result> : never;
