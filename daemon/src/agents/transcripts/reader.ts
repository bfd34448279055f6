import type { ConversationItem, Quota, Tokens, WaitingFor } from "@agentd/protocol";
import type { Env } from "../../base/env.ts";
import type { Place } from "../launch.ts";
import type { Survey } from "./survey.ts";

/** Raise it when a reader gives something else for the same file, or prices change: the index is then built anew. */
export const readersVersion = 7;

/** Stands for all unknown types of record beyond those that a summary names. */
export const otherTypes = "others";

/** How conversations are found and read in one kind of store. It never writes there. */
export interface StoreReader {
  /** Every conversation in the store, without reading any. A throw leaves the known ones as they are. */
  sources(home: string, survey: Survey): Source[];
  /** The one source that a file belongs to, which saves a survey when only that file has changed. */
  sourceAt?(home: string, path: string, survey: Survey): Source | undefined;
  /** Reads on from where the last call stopped. Returns false if it stopped early to give others a turn. */
  read(source: Source, transcript: Transcript): boolean;
}

/** An agent's own history. */
export interface HistoryReader extends StoreReader {
  home(env: Env): string;
  /** What a change to this path, relative to the home, may mean. */
  changeAt(path: string): Change | undefined;
  /** The conversations that some process has open now. `watched` are the folders that the last survey named. */
  running?(home: string, watched?: string[]): Promise<Running[]>;
  /** Whether a record of an unknown type may be a tool call. Default: any may. */
  mayBeCall?(type: string): boolean;
  /** Files in the home, other than transcripts, that the agent writes to without closing them. */
  keepsOpen?: string[];
  /** For an agent whose store does not tell that: the name by which its processes are known. */
  program?: string;
  /** The agent's own archive, where it has one. */
  setArchived?(nativeId: string, archived: boolean, place: Place & { executable: string }): Promise<void>;
}

/** One source grew; anything in the store may differ; a process opened or closed a conversation. */
export type Change = "source" | "store" | "running";

export interface Source {
  /** Unique in its store. */
  name: string;
  /** The conversation's id, or as much of its start as is known without reading. */
  idPrefix: string;
  path: string;
  /** Differs whenever reading would give something new. */
  stamp: string;
  modifiedMs: number;
  /** Tells a fork from its original, whose calls it has copies of. Default: `modifiedMs`. */
  bornMs?: number;
  /** What the store says apart from the transcript. It wins over what that says. */
  facts?: Summary;
}

export type Activity = { state: "idle" | "working" } | { state: "waiting"; for: Pick<WaitingFor, "kind" | "summary"> };

export interface Summary {
  /** Only where the source's `idPrefix` is not all of it. */
  id?: string;
  cwd?: string;
  /** Where the agent keeps only this of the directory. */
  cwdSha256?: string;
  branch?: string;
  title?: string;
  /** These three follow from the items by themselves. */
  firstPrompt?: string;
  createdAt?: string;
  updatedAt?: string;
  /** A sub-agent's or a headless run's. */
  hidden?: boolean;
  archived?: boolean;
  /** For a sub-agent's: the id of the conversation that it works for. */
  parent?: string;
  /** When a sub-agent last called a model. It follows from the calls by itself. */
  subAgentsAt?: string;
  /** In tokens. The first follows from the calls by itself. */
  contextUsed?: number;
  contextSize?: number;
  quota?: Quota;
  /** As of the last record, where the agent marks its turns. */
  activity?: Activity;
  /** What `updatedAt` was when a turn last ended. */
  restedAt?: string;
  /** How many records of each type were not understood. */
  unknown?: Record<string, number>;
}

/** One request to a model. */
export interface ModelCall extends Tokens {
  /** The same in every record and every copy of it. */
  id: string;
  model: string | undefined;
  at: string | undefined;
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  longCacheWrite?: number;
  /** The agent's own figure, in dollars. */
  cost?: number;
  /** A sub-agent's, which says nothing of how full the conversation's context is. */
  isAside?: boolean;
}

/** Where a reader puts what it reads. All of it is stored together, or not at all. */
export interface Transcript {
  readonly summary: Summary;
  /** The reader's own notes, such as its position. Plain JSON. */
  readonly memo: Record<string, unknown>;
  /** Adds an item, or replaces the one with its id. A message without text is dropped. */
  put(item: ConversationItem): void;
  get(id: string): ConversationItem | undefined;
  /** Adds a call, or replaces the one with its id. No rewind or restart takes back what was spent. */
  count(call: ModelCall): void;
  /** Removes the first item whose id starts so, and all after it. */
  rewindTo(idPrefix: string): void;
  /** Forgets everything, for a source that was replaced or has become shorter. */
  restart(): void;
  /** Notes that all between two times was taken back, where `rewindTo` does not. Without this it counts as lost. */
  undone(from: string | undefined, to: string | undefined): void;
  /** Notes a message in the user's role that nobody typed. An earlier reader's copy may hold it as a prompt. */
  passOver(at: string | undefined): void;
  /** Says what could not be read. */
  skipped(what: string): void;
  /** Counts a record of a type that the reader does not know. */
  unknown(type: string): void;
}

export interface Running {
  nativeId: string;
  pid: number;
  /** Default: the summary's. */
  activity?: Activity;
}
