import { type Client, messageOf } from "@agentd/protocol";
import { oneLine } from "../render/safe.ts";
import { style } from "../render/style.ts";

/** The line on which a full-screen view says how an action went, and that the daemon is away. */
export class Status {
  private message = "";
  private readonly offs: (() => void)[];

  constructor(
    private readonly client: Client,
    private readonly onChange: () => void,
  ) {
    this.offs = [client.onDisconnect(onChange), client.onReconnect(onChange)];
  }

  get line(): string {
    return this.client.connected ? this.message : style.yellow("The daemon is away. Threads run on; reconnecting…");
  }

  say(text: string, paint = style.yellow): void {
    this.message = text && paint(oneLine(text));
    this.onChange();
  }

  clear(): void {
    this.say("");
  }

  /** Lets an action run in the background, and shows its error if it has one. */
  watch(action: Promise<unknown>): void {
    action.then(this.onChange, (error) => this.say(messageOf(error), style.red));
  }

  close(): void {
    for (const off of this.offs) off();
  }
}
