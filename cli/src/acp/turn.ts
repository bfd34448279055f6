import { randomUUID } from "node:crypto";
import type { StopReason } from "@agentclientprotocol/sdk";
import { AgentdError, hasCode, hasEnded, type Prompt } from "@agentd/protocol";
import type { Bridge } from "./bridge.ts";
import type { PromptContent } from "./content.ts";

/** One prompt of the editor's, from the queue to the end of its turn. */
export class Turn {
  private readonly id = randomUUID();
  private sent: Promise<unknown> | undefined;
  private cancelled = false;

  constructor(
    private readonly bridge: Bridge,
    private readonly warn: (text: string) => void,
  ) {}

  async run(thread: string, content: PromptContent & { raw: boolean }): Promise<StopReason> {
    if (this.cancelled) return "cancelled";
    const { client } = this.bridge;
    const sending = acrossRestarts(() => client.request("prompt/send", { thread, id: this.id, ...content }));
    this.sent = sending.catch(() => {});
    for (const { message } of (await sending).warnings ?? []) this.warn(message);

    const { state, error } = await this.ended();
    if (this.cancelled || state === "cancelled") return "cancelled";
    if (state === "failed") throw new AgentdError("TURN_FAILED", error ?? "The turn failed.");
    return "end_turn";
  }

  async cancel(): Promise<void> {
    this.cancelled = true;
    if (!(await this.sent)) return;
    const { client } = this.bridge;
    let prompt = await this.now();
    if (prompt.state === "queued") {
      // It may be delivered before this arrives, which the second look finds out.
      await client.request("prompt/remove", { thread: prompt.thread, id: this.id }).catch(() => {});
      prompt = await this.now();
    }
    if (!hasEnded(prompt)) await client.request("thread/interrupt", { thread: prompt.thread });
  }

  private ended(): Promise<Prompt> {
    let off: () => void;
    return new Promise<Prompt>((resolve, reject) => {
      const check = (prompt: Prompt): void => {
        if (prompt.id === this.id && hasEnded(prompt)) resolve(prompt);
      };
      const ask = (): void => void this.now().then(check, reject);
      off = this.bridge.mirror.onChange((change) => {
        if ("prompt" in change) check(change.prompt);
        else if (change.type === "snapshot" || change.type === "thread.deleted") ask();
      });
      ask();
    }).finally(() => off());
  }

  private async now(): Promise<Prompt> {
    return (await acrossRestarts(() => this.bridge.client.request("prompt/get", { id: this.id }))).prompt;
  }
}

/** For requests that are safe to repeat. */
async function acrossRestarts<T>(request: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!hasCode(error, "CONNECTION_LOST")) throw error;
    }
  }
}
