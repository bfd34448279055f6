import { stripVTControlCharacters } from "node:util";
import type { ConversationChange, ConversationItem } from "@agentd/protocol";
import { type Paint, style } from "../render/style.ts";
import { type Look, renderItem } from "./items.ts";
import { Transcript } from "./transcript.ts";

/** More than a subscription repeats after a reconnection, so that none of those is printed twice. */
const remembered = 2000;

/** The items that grow chunk by chunk, and how each further chunk looks. */
const streamedKinds: Partial<Record<ConversationItem["kind"], Paint>> = {
  agent: String,
  thought: style.dim,
  user: style.bold,
};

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

  apply(changes: ConversationChange[]): void {
    const changed = changes.flatMap((change) => this.transcript.apply(change));
    for (const item of new Map(changed.map((item) => [item.id, item])).values()) this.print(item);
  }

  /** Takes items as known without printing them. */
  skip(items: ConversationItem[]): void {
    for (const item of items) {
      this.transcript.apply({ op: "put", item });
      this.remember(item.id, stripVTControlCharacters(this.render(item)));
    }
  }

  /** A message that is still streaming leaves its line open. */
  endLine(): void {
    if (this.last && !this.last.endsLine) this.write("\n");
    if (this.last) this.last.endsLine = true;
  }

  private print(item: ConversationItem): void {
    const before = this.printed.get(item.id);
    // A running tool's output would be printed again with every line that it gains.
    if (before !== undefined && item.kind === "tool" && (item.status === "pending" || item.status === "running"))
      return;
    const coloured = this.render(item);
    const text = stripVTControlCharacters(coloured);
    if (text === (before ?? "")) return;

    const paint = streamedKinds[item.kind];
    const news = paint && before && text.startsWith(before) ? paint(text.slice(before.length)) : undefined;
    if (this.last && !(news && this.last.id === item.id)) {
      this.endLine();
      this.write("\n");
    }
    this.write(news ?? coloured);
    this.last = { id: item.id, endsLine: false };
    if (!paint) this.endLine();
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
