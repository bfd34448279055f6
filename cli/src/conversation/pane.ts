import type { ConversationChange, ConversationItem, TerminalSize } from "@agentd/protocol";
import { style } from "../render/style.ts";
import { lastRows } from "../tui/layout.ts";
import { renderItem } from "./items.ts";
import { renderMarkdown } from "./markdown.ts";
import { Transcript } from "./transcript.ts";

/** A window on a conversation. It follows the end until it is scrolled, and lays out only what it has to. */
export class ConversationPane {
  readonly transcript: Transcript;
  private folded = true;
  /** The item that is shown whole even while the others are folded. */
  private spotlight: string | undefined;
  private size: TerminalSize = { columns: 80, rows: 24 };
  private laidOut = new WeakMap<ConversationItem, string[]>();
  /** The first line shown, while scrolled back. */
  private top: number | undefined;

  constructor(private readonly capacity: number) {
    this.transcript = new Transcript(capacity);
  }

  get isFolded(): boolean {
    return this.folded;
  }

  get isScrolledBack(): boolean {
    return this.top !== undefined;
  }

  apply(changes: ConversationChange[]): void {
    for (const change of changes) this.transcript.apply(change);
  }

  toggleFolding(): void {
    this.folded = !this.folded;
    this.laidOut = new WeakMap();
    this.scrollToEnd();
  }

  scroll(amount: number, unit: "lines" | "pages"): void {
    const end = Math.max(0, this.lines().length - this.size.rows);
    const top = (this.top ?? end) + amount * (unit === "pages" ? Math.max(1, this.size.rows - 2) : 1);
    this.top = top < end && end > 0 ? Math.max(0, top) : undefined;
  }

  scrollToEnd(): void {
    this.top = undefined;
  }

  draw(size: TerminalSize, spotlight?: string): string[] {
    if (size.columns !== this.size.columns || spotlight !== this.spotlight) this.laidOut = new WeakMap();
    this.size = size;
    this.spotlight = spotlight;
    if (this.top === undefined) return lastRows(this.lines(size.rows), size.rows);
    return this.lines().slice(this.top, this.top + size.rows);
  }

  /** At least the last `wanted` lines. */
  private lines(wanted = Number.POSITIVE_INFINITY): string[] {
    const { items } = this.transcript;
    const blocks: string[][] = [];
    let count = 0;
    for (const item of items.toReversed()) {
      if (count >= wanted) break;
      const lines = this.layOut(item);
      if (lines.length > 0) blocks.push(count === 0 ? lines : [...lines, ""]);
      count += lines.length;
    }
    if (items.length === this.capacity) blocks.push([style.dim('"agentctl logs" has what came before.'), ""]);
    return blocks.reverse().flat();
  }

  private layOut(item: ConversationItem): string[] {
    const look = {
      columns: this.size.columns,
      folded: this.folded && item.id !== this.spotlight,
      prose: renderMarkdown,
    };
    const lines = this.laidOut.get(item) ?? renderItem(item, look);
    this.laidOut.set(item, lines);
    return lines;
  }
}
