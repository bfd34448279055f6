import type { ConversationChange, ConversationItem } from "@agentd/protocol";

export type Item<Kind extends ConversationItem["kind"]> = Extract<ConversationItem, { kind: Kind }>;

/** The latest items of a conversation, kept up to date. An item that changes is replaced, never modified. */
export class Transcript {
  private readonly byId = new Map<string, ConversationItem>();

  constructor(private readonly capacity: number) {}

  get items(): ConversationItem[] {
    return [...this.byId.values()];
  }

  get(id: string): ConversationItem | undefined {
    return this.byId.get(id);
  }

  /** Gives the items that the change added or replaced. */
  apply(change: ConversationChange): ConversationItem[] {
    const changed = this.itemsAfter(change);
    if (change.op === "reset") this.byId.clear();
    for (const item of changed) this.byId.set(item.id, item);
    for (const oldest of this.byId.keys()) {
      if (this.byId.size <= this.capacity) break;
      this.byId.delete(oldest);
    }
    return changed;
  }

  private itemsAfter(change: ConversationChange): ConversationItem[] {
    if (change.op === "reset") return change.items;
    if (change.op === "put") return [change.item];
    const item = change.op === "append" ? this.byId.get(change.id) : undefined;
    return item && item.kind !== "tool" ? [{ ...item, text: (item.text ?? "") + change.text }] : [];
  }
}
