import type { ConversationChange, ConversationItem } from "@agentd/protocol";
import { type Look, renderItem } from "./items.ts";
import { Transcript } from "./transcript.ts";

/** More than a subscription repeats after a reconnection, so that none of those is printed twice. */
const remembered = 2000;

/** Prints a changing conversation to an output that can only be added to. */
export class LogPrinter {
  private readonly transcript = new Transcript(remembered);
  /** What has been printed of each item. */
  private readonly printed = new Map<string, string>();
  /** The item that the output ends with. */
  private last: { id: string; endsLine: boolean } | undefined;

  constructor(
    private readonly look: Look,
    private readonly write: (text: string) => void,
  ) {}

  apply(change: ConversationChange): void {
    for (const item of this.transcript.apply(change)) this.print(item, change.op === "reset");
  }

  /** Takes items as known without printing them. */
  skip(items: ConversationItem[]): void {
    for (const item of items) {
      this.transcript.apply({ op: "put", item });
      this.remember(item.id, this.render(item));
    }
  }

  /** A message that is still streaming leaves its line open. */
  endLine(): void {
    if (this.last && !this.last.endsLine) this.write("\n");
    if (this.last) this.last.endsLine = true;
  }

  private print(item: ConversationItem, isHistory: boolean): void {
    const before = this.printed.get(item.id);
    // A running tool's output would be printed again with every line that it gains.
    const isRunning = item.kind === "tool" && (item.status === "pending" || item.status === "running");
    if (isRunning && before !== undefined && !isHistory) return;
    const text = this.render(item);
    if (text === (before ?? "")) return;

    const streams = item.kind === "agent" || item.kind === "thought" || item.kind === "user";
    const news = streams && before !== undefined && text.startsWith(before) ? text.slice(before.length) : undefined;
    if (this.last && !(news !== undefined && this.last.id === item.id)) {
      this.endLine();
      this.write("\n");
    }
    this.write(news ?? text);
    this.last = { id: item.id, endsLine: false };
    if (!streams) this.endLine();
    this.remember(item.id, text);
  }

  private render(item: ConversationItem): string {
    return renderItem(item, this.look).join("\n");
  }

  private remember(id: string, text: string): void {
    this.printed.set(id, text);
    const [oldest = id] = this.printed.keys();
    if (this.printed.size > remembered) this.printed.delete(oldest);
  }
}
