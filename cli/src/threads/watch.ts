import { AgentdError, type Thread } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { option } from "../frame/command.ts";
import { duration } from "../frame/values.ts";
import { requestAndRemedy } from "../render/thread.ts";

export const timeoutOption = option(duration, "Give up after this long, with exit code 3");

/** A longer timer would fire at once. */
const longestTimerMs = 2 ** 31 - 1;

export function deadline(timeoutMs: number | undefined): AbortSignal | undefined {
  return timeoutMs === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), longestTimerMs));
}

/**
 * The threads as given, and then each change to one, until the signal. A thread that `/clear` ends
 * is followed into the next; `origin` stays the key that it was given under.
 */
export async function* watchThreads(
  cli: Cli,
  threads: Thread[],
  signal?: AbortSignal,
): AsyncGenerator<{ origin: string; thread: Thread }, void> {
  const origins = new Map<string, string>();
  for (const given of threads) {
    const thread = await latestOf(cli, given);
    origins.set(thread.key, given.key);
    yield { origin: given.key, thread };
  }
  for await (const event of cli.events(signal)) {
    if (event.type === "thread.deleted" && origins.has(event.key)) throw deleted(event.key);
    let changed: Thread[] = [];
    if (event.type === "thread.updated") changed = [event.thread];
    if (event.type === "snapshot") changed = await Promise.all([...origins.keys()].map((key) => cli.thread(key)));
    for (const update of changed) {
      const origin = origins.get(update.key);
      if (origin === undefined) continue;
      const thread = await latestOf(cli, update);
      origins.delete(update.key);
      origins.set(thread.key, origin);
      yield { origin, thread };
    }
  }
}

/** The thread that a conversation has moved on to by `/clear`, or else the thread itself. */
export async function latestOf(cli: Cli, thread: Thread): Promise<Thread> {
  const movedOn = thread.state === "stopped" && thread.stopReason === "cleared" && thread.continuedAs;
  return movedOn ? latestOf(cli, await cli.thread(movedOn)) : thread;
}

export function deleted(key: string): AgentdError {
  return new AgentdError("THREAD_NOT_FOUND", `${key} was deleted meanwhile.`);
}

/** Says on stderr, once for each request, that a thread needs the user. */
export function requestAnnouncer(cli: Cli): (thread: Thread) => void {
  const announced = new Map<string, string>();
  return (thread) => {
    if (!thread.waitingFor || announced.get(thread.key) === thread.waitingFor.id) return;
    announced.set(thread.key, thread.waitingFor.id);
    cli.note(requestAndRemedy(thread));
  };
}
