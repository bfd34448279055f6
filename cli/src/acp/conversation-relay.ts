import type { ToolKind } from "@agentclientprotocol/sdk";
import { type ConversationChange, type ConversationItem, messageOf } from "@agentd/protocol";
import type { Bridge } from "./bridge.ts";
import { Translator } from "./translator.ts";

/** Keeps the editor's view of a conversation in step with the daemon's. */
export class ConversationRelay {
  private readonly translator: Translator;
  private stream = new AbortController();
  private closed = false;
  private lastStep: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly bridge: Bridge,
    private readonly sessionId: string,
  ) {
    this.translator = new Translator((text, severity) => bridge.editor.notice(text, severity));
  }

  /**
   * Resolves once the editor has been sent everything so far, or with `quietly` is taken to have it.
   * Events and conversations travel apart, so only a new subscription can tell what "so far" is.
   */
  catchUp(key: string, { attach = false, quietly = false }): Promise<void> {
    return this.inOrder(async () => {
      if (this.closed) return;
      this.stream.abort();
      this.stream = new AbortController();
      const { signal } = this.stream;
      const batches = this.bridge.client.conversation(key, { attach, signal });
      const { value: first } = await batches.next();
      if (quietly) for (const change of first ?? []) this.translator.translate(change);
      else await this.relay(key, first ?? []);
      void this.keepUp(key, batches, signal);
    });
  }

  /** The editor shows its own prompt already. Returns a function that ends the expectation. */
  expectEcho(text: string): () => void {
    return this.translator.expectEcho(text);
  }

  toolKindOf(id: string | undefined): ToolKind {
    return this.translator.toolKindOf(id);
  }

  close(): void {
    this.closed = true;
    this.stream.abort();
  }

  private async keepUp(key: string, batches: AsyncIterable<ConversationChange[]>, signal: AbortSignal): Promise<void> {
    const { editor } = this.bridge;
    try {
      for await (const changes of batches) await this.inOrder(() => this.relay(key, signal.aborted ? [] : changes));
    } catch (error) {
      await editor.update(this.sessionId, editor.notice(messageOf(error), "error"));
    }
  }

  private async relay(key: string, changes: ConversationChange[]): Promise<void> {
    for (const change of changes) {
      const whole = change.op === "reset" ? { ...change, items: await this.withMissed(key, change.items) } : change;
      for (const update of this.translator.translate(whole)) await this.bridge.editor.update(this.sessionId, update);
    }
  }

  /** A reset holds only the last page, and the editor may be further behind than that. */
  private async withMissed(key: string, lastPage: ConversationItem[]): Promise<ConversationItem[]> {
    const isKnown = ({ id }: ConversationItem): boolean => this.translator.knows(id);
    const [oldest] = lastPage;
    if (!oldest || lastPage.some(isKnown)) return lastPage;
    const pages: ConversationItem[][] = [];
    let before: string | undefined;
    do {
      const { items, earlier } = await this.bridge.client.insist("conversation/read", { thread: key, before });
      pages.unshift(items);
      before = items.some(isKnown) ? undefined : earlier;
    } while (before);
    const items = pages.flat();
    const overlap = items.findIndex(({ id }) => id === oldest.id);
    return [...items.slice(0, Math.max(overlap, 0)), ...lastPage];
  }

  private inOrder(step: () => Promise<void>): Promise<void> {
    const done = this.lastStep.then(step);
    this.lastStep = done.catch(() => {});
    return done;
  }
}
