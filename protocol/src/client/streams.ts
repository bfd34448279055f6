import type { Agent, AgentdEvent, ConversationChange, Thread } from "../schema/index.ts";
import { type StreamSource, subscribe } from "./subscription.ts";

/** Everything as of event `seq`. It replaces whatever was known before. */
export interface Snapshot {
  type: "snapshot";
  seq: number;
  agents: Agent[];
  threads: Thread[];
  /** It stands in for events that the daemon no longer has. */
  tooOld?: boolean;
}

export interface EventOptions {
  /** The number of the last event already seen. */
  since?: number;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
}

export interface ConversationOptions {
  /** A person is watching: the thread is woken, kept awake and sends no notifications. */
  attach?: boolean;
  /** How many of the latest items a reset holds. */
  limit?: number;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
}

export async function* events(
  source: StreamSource,
  { since, signal }: EventOptions,
): AsyncGenerator<AgentdEvent | Snapshot, void> {
  const params = (): { since?: number } => ({ since });
  for await (const message of subscribe(source, {
    method: "events/subscribe",
    params,
    notification: "event",
    signal,
  })) {
    if ("update" in message) {
      since = message.update.seq;
      yield message.update;
    } else {
      const { seq, snapshot, tooOld } = message.reply;
      since = seq;
      if (snapshot) yield { type: "snapshot", seq, ...snapshot, ...(tooOld && { tooOld }) };
    }
  }
}

export async function* conversation(
  source: StreamSource,
  thread: string,
  { attach, limit, signal }: ConversationOptions,
): AsyncGenerator<ConversationChange[], void> {
  const messages = subscribe(source, {
    method: "conversation/subscribe",
    params: () => ({ thread, attach, limit }),
    notification: "conversation/changed",
    signal,
  });
  for await (const message of messages) {
    // A prefix or a title could name another thread by the time of a reconnection.
    thread = "update" in message ? message.update.key : message.reply.thread.key;
    yield "update" in message ? message.update.changes : [{ op: "reset", items: message.reply.items }];
  }
}
