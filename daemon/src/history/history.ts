import type { IndexProgress, Prompt } from "@agentd/protocol";
import type { Services } from "../services.ts";
import type { ThreadRecord } from "../threads/record.ts";

/** The agents' own conversations, as threads. */
export class History {
  /** Resolves once the conversations that were there at start-up are threads, or after a short while if they are many. */
  readonly ready: Promise<void> = Promise.resolve();

  constructor(readonly deps: Pick<Services, "db">) {}

  start(): void {}

  async close(): Promise<void> {}

  /** How far indexing has come, while it is behind. */
  backlog(): IndexProgress | undefined {
    return undefined;
  }

  async replyTo(_thread: ThreadRecord, _prompt: Prompt): Promise<string | undefined> {
    return undefined;
  }

  async archive(_thread: ThreadRecord): Promise<void> {}

  async unarchive(_thread: ThreadRecord): Promise<void> {}

  async forget(_thread: ThreadRecord): Promise<void> {}
}
