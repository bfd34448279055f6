import type { Client, Thread } from "@agentd/protocol";
import type { Key } from "./keyboard.ts";
import type { Status } from "./status.ts";

/** A double tap must not also answer the request after the one it was meant for. */
const repeatMs = 250;

/** `y`, `!` and `n` answer a permission request: the one on the screen, never a newer one. */
export class RequestKeys {
  /** The thread as it was last drawn. */
  shown: Thread | undefined;
  private lastAnswer = { name: "", at: 0 };

  constructor(
    private readonly client: Client,
    private readonly status: Status,
  ) {}

  /** Whether the key was taken as an answer. */
  press({ name }: Key): boolean {
    if (name === this.lastAnswer.name && Date.now() - this.lastAnswer.at < repeatMs) {
      this.lastAnswer.at = Date.now();
      return true;
    }
    const { shown, client } = this;
    if (!["y", "!", "n"].includes(name) || !shown?.waitingFor || !shown.capabilities.approve) return false;

    this.lastAnswer = { name, at: Date.now() };
    const target = { thread: shown.key, request: shown.waitingFor.id };
    this.status.watch(
      name === "n"
        ? client.request("thread/deny", target)
        : client.request("thread/approve", { ...target, always: name === "!" }),
    );
    return true;
  }
}
