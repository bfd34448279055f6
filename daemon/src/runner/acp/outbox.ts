import { type Fields, fieldsOf } from "../../base/fields.ts";
import { Streams } from "./streams.ts";
import { withOutputJoined } from "./tool-output.ts";

/** Each time that a tool's output grows, all of it is stored and sent to every subscriber. */
const progressEveryMs = 200;
/** The same goes for a message, of which no screen shows more states than this. */
const updatesEveryMs = 15;
/** How long a chunk that may begin a secret waits for the next. */
const undecidedMs = 500;
/** Together with one more message it must fit into one of agentd's own, even if it grows sixfold. */
const mostHeldCharacters = 128 * 1024;

/** Gathers an agent's updates into journal entries, so that a flood costs little and a lone chunk does not wait. */
export class Outbox {
  private readonly streams: Streams;
  private updates: unknown[] = [];
  private characters = 0;
  private isOnlyProgress = true;
  private nextProgressAt = 0;
  private nextUpdatesAt = 0;
  private undecidedUntil: number | undefined;
  private due: { at: number; timer: NodeJS.Timeout } | undefined;

  constructor(
    secrets: string[],
    private readonly send: (updates: unknown[]) => void,
  ) {
    this.streams = new Streams(secrets);
  }

  /** `characters` is the length of the line that it came in. */
  add(update: unknown, characters: number): void {
    this.streams.pass(fieldsOf(update));
    this.updates.push(update);
    this.characters += characters;
    this.isOnlyProgress &&= isProgress(fieldsOf(update));
    if (this.characters > mostHeldCharacters) this.flush();
  }

  /** Nothing more has arrived for now. */
  pause(): void {
    if (this.updates.length === 0) return;
    const now = performance.now();
    this.undecidedUntil = this.streams.isUndecided ? (this.undecidedUntil ?? now + undecidedMs) : undefined;
    const at = this.undecidedUntil ?? (this.isOnlyProgress ? this.nextProgressAt : this.nextUpdatesAt);
    if (at <= now) {
      this.flush();
    } else if (at !== this.due?.at) {
      clearTimeout(this.due?.timer);
      this.due = { at, timer: setTimeout(() => this.flush(), at - now) };
    }
  }

  flush(): void {
    if (this.updates.length === 0) return;
    clearTimeout(this.due?.timer);
    this.due = this.undecidedUntil = undefined;
    this.streams.release();
    this.send(withOutputJoined(this.updates));
    this.nextProgressAt = this.isOnlyProgress ? performance.now() + progressEveryMs : 0;
    this.nextUpdatesAt = performance.now() + updatesEveryMs;
    this.updates = [];
    this.characters = 0;
    this.isOnlyProgress = true;
  }
}

function isProgress({ sessionUpdate, status }: Fields): boolean {
  return sessionUpdate === "tool_call_update" && (status ?? "in_progress") === "in_progress";
}
