import type { ConversationItem, Diff } from "@agentd/protocol";
import { longestField } from "../../agents/acp/content.ts";
import type { ToolCall } from "../../agents/acp/shapes.ts";
import type { AcpConversations, ItemChange } from "../../store/acp-conversations.ts";
import { isRunning, type ToolItem, updatedTool, withinBounds } from "./tool-calls.ts";

export type Voice = "user" | "agent" | "thought";
type Unplaced<Item = ConversationItem> = Item extends unknown ? Omit<Item, "id" | "at"> : never;

/** Where a run's transcript stands. It is part of the driver's memory. */
export interface Pen {
  /** How many items have been given a number. */
  count: number;
  /** The `count` right after the latest prompt. */
  promptCount?: number;
  /** Before the session is open, that is one which the agent has replayed. */
  hasPrompt?: boolean;
  /** The text that the next chunk of its kind extends. */
  open?: { id: string; voice: Voice; messageId?: string; length: number };
  /** The items of the agent's latest message: a very long one takes several. */
  reply: string[];
  runningTools: string[];
  /** How often each tool call id has been used again for a new call, as some models do. */
  reuses: Record<string, number>;
}

const longestText = 4 * longestField;
/** A longer text stays in its chunks, since writing all of it again would hold up the loop. */
const longestFolded = longestField;
const mostReplyParts = 4;
const mostRunningTools = 1000;

/** Writes one batch of a run's conversation, as few changes as will do. */
export class Transcriber {
  /** The time of what is being written. */
  at = "";
  /** At most one for each item, in the order in which the items first changed. */
  private readonly changes = new Map<string, ItemChange>();

  constructor(
    private readonly store: AcpConversations,
    private key: string,
    private readonly runId: string,
    private readonly pen: Pen,
  ) {}

  /** Under a name, an item replaces the earlier one of that name. */
  add(item: Unplaced, name?: string): void {
    const id = name === undefined ? this.nextId() : `${this.runId}:${name}`;
    const earlier = name === undefined ? undefined : this.find(id);
    if (!earlier) this.closeText();
    this.put({ ...item, id, at: earlier?.at ?? this.at });
  }

  say(voice: Voice, text: string, messageId?: string): void {
    if (text === "") return;
    const { open } = this.pen;
    const continues = open?.voice === voice && (messageId === undefined || messageId === open.messageId);
    if (voice === "agent" && !continues) this.pen.reply = [];
    let room = continues ? longestText - open.length : 0;
    for (let rest = text; rest !== ""; rest = rest.slice(room), room = 0) {
      if (room === 0) {
        this.openText(voice, messageId);
        room = longestText;
      }
      this.extendText(rest.slice(0, room));
    }
  }

  /** `begins` is false for a mere update, which belongs to the call of its id even if that has ended. */
  tool(call: ToolCall, begins: boolean): ToolItem {
    let earlier = this.find(this.toolId(call)) as ToolItem | undefined;
    if (earlier && begins && !isRunning(earlier)) {
      const name = `tool:${call.toolCallId}`;
      this.pen.reuses[name] = (this.pen.reuses[name] ?? 0) + 1;
      earlier = undefined;
    }
    if (!earlier) this.closeText();
    const id = this.toolId(call);
    const tool = updatedTool(earlier ?? { kind: "tool", id, at: this.at, title: "Tool", status: "pending" }, call);
    const others = this.pen.runningTools.filter((other) => other !== id);
    this.pen.runningTools = isRunning(tool) ? [...others, id].slice(-mostRunningTools) : others;
    this.put(tool);
    return tool;
  }

  setDiffs(id: string, diffs: Diff[]): void {
    const tool = this.find(id);
    if (tool?.kind === "tool") this.put({ ...tool, diffs });
  }

  /** Goes on in another thread, to which a running turn goes too. */
  moveTo(key: string, inTurn: boolean): void {
    this.closeText();
    this.flush();
    const prompt = inTurn && this.isAtPrompt ? this.find(`${this.runId}:${this.pen.count}`) : undefined;
    this.key = key;
    this.pen.reply = [];
    if (prompt) this.put(prompt);
  }

  /** Returns the id of the prompt's item. */
  beginTurn(text: string, attachments: string[] = []): string {
    this.add({ kind: "user", text, attachments: attachments.length > 0 ? attachments : undefined });
    this.pen.promptCount = this.pen.count;
    this.pen.reply = [];
    return `${this.runId}:${this.pen.count}`;
  }

  /** Whether nothing has been said since the prompt. */
  get isAtPrompt(): boolean {
    return this.pen.count === this.pen.promptCount;
  }

  endTurn(): void {
    this.closeText();
  }

  /** The agent's last message of the turn. */
  reply(): string {
    return this.pen.reply.map((id) => this.agentText(id)?.text ?? "").join("");
  }

  /** Marks the message that the agent was in the middle of. */
  markCut(): void {
    const text = this.pen.open && this.agentText(this.pen.open.id);
    if (text) this.put({ ...text, cut: true });
  }

  /** ACP has no such status, and agents may leave a call without a last word. */
  cancelTools(): void {
    for (const id of this.pen.runningTools.splice(0)) {
      const tool = this.find(id);
      if (tool?.kind === "tool") this.put({ ...tool, status: "cancelled" });
    }
  }

  /** One by one, since together they might not fit into a message. */
  flush(): void {
    for (const change of this.changes.values()) {
      const tool = change.op === "put" && change.item.kind === "tool" && withinBounds(change.item);
      this.store.write(this.key, [tool ? { op: "put", item: tool } : change]);
    }
    this.changes.clear();
  }

  private openText(voice: Voice, messageId: string | undefined): void {
    this.closeText();
    const id = this.nextId();
    this.pen.open = { id, voice, messageId, length: 0 };
    if (voice === "agent") this.pen.reply = [...this.pen.reply, id].slice(-mostReplyParts);
    this.put({ kind: voice, id, at: this.at, text: "" });
  }

  private extendText(text: string): void {
    const { open } = this.pen;
    if (!open) return;
    open.length += text.length;
    const change = this.changes.get(open.id);
    const pending = change?.op === "put" ? change.item : change;
    if (pending && "text" in pending) pending.text += text;
    else this.changes.set(open.id, { op: "append", id: open.id, text });
  }

  private closeText(): void {
    if (!this.pen.open) return;
    this.flush();
    if (this.pen.open.length <= longestFolded) this.store.compact(this.key, this.pen.open.id);
    this.pen.open = undefined;
  }

  private agentText(id: string): Extract<ConversationItem, { kind: "agent" }> | undefined {
    const item = this.find(id);
    return item?.kind === "agent" ? item : undefined;
  }

  private put(item: ConversationItem): void {
    if (item.kind === "user") this.pen.hasPrompt = true;
    this.changes.set(item.id, { op: "put", item });
  }

  private find(id: string): ConversationItem | undefined {
    const change = this.changes.get(id);
    if (change?.op === "put") return change.item;
    if (change) this.flush();
    return this.store.find(this.key, id);
  }

  private nextId(): string {
    return `${this.runId}:${++this.pen.count}`;
  }

  private toolId({ toolCallId }: ToolCall): string {
    const name = `tool:${toolCallId}`;
    return `${this.runId}:${name}:${this.pen.reuses[name] ?? 0}`;
  }
}
