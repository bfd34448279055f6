import type { Socket } from "node:net";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  type DataCallback,
  Disposable,
  Message,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import { AgentdError } from "../errors.ts";
import { limits } from "../limits.ts";
import { encodeFrame, FrameDecoder, messageTooLarge } from "./frames.ts";
import { fromResponseError, toResponseError } from "./rpc-errors.ts";

export interface PeerHandlers {
  request?(method: string, params: unknown): unknown;
  notification?(method: string, params: unknown): void;
  /** Called once, after the last message that arrived has been handled. */
  closed?(reason: AgentdError): void;
}

const mostOpenRequests = 64;
const closeGraceMs = 1000;

/**
 * One end of a JSON-RPC connection. vscode-jsonrpc queues without bound, so it is fed one message at
 * a time, and a peer that floods us or ignores our replies is left waiting in the kernel's buffer.
 */
export class Peer {
  private readonly decoder = new FrameDecoder();
  private readonly reader = new FedReader();
  private readonly connection: MessageConnection;
  private dispatching = false;
  private paused = false;
  private openRequests = 0;
  private repliesUnread = false;
  private inputEnded = false;
  private refusal: AgentdError | undefined;
  private closeReason: AgentdError | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly handlers: PeerHandlers,
  ) {
    this.connection = createMessageConnection(this.reader, new DirectWriter((sent) => this.write(sent)), undefined, {
      messageStrategy: {
        handleMessage: (message, handle) => {
          const handled = handle(message);
          this.dispatching = false;
          this.pump();
          return handled;
        },
      },
    });
    this.connection.onRequest((method, params) => this.answer(method, params));
    this.connection.onNotification((method, params) => handlers.notification?.(method, params));
    this.connection.listen();

    const endInput = (): void => {
      this.inputEnded = true;
      this.pump();
    };
    socket.on("data", (chunk: Buffer) => {
      if (this.closeReason) return;
      this.decoder.push(chunk);
      if (this.blocked) socket.pause();
      else this.pump();
    });
    socket.on("drain", () => {
      this.repliesUnread = false;
      this.pump();
    });
    socket.on("end", endInput).on("close", endInput).on("error", endInput);
  }

  get closed(): boolean {
    return this.closeReason !== undefined;
  }

  /** Bytes written that the other end has not taken yet. */
  get backlog(): number {
    return this.socket.writableLength;
  }

  async request(method: string, params: object): Promise<unknown> {
    try {
      return await this.connection.sendRequest(method, params);
    } catch (error) {
      throw (error instanceof Error && fromResponseError(error)) || this.closeReason || error;
    }
  }

  notify(method: string, params: object): void {
    this.write({ jsonrpc: "2.0", method, params } as Message);
  }

  /** Resolves once the other end has taken everything written so far, or is gone. */
  drained(): Promise<void> {
    if (this.backlog === 0 || !this.socket.writable) return Promise.resolve();
    return new Promise((resolve) => this.socket.write("", () => resolve()));
  }

  /** Stops handling messages, which in time stops the other end from sending them. */
  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    this.pump();
  }

  /** With an error, the other end is told why. */
  close(error?: AgentdError): void {
    if (this.closeReason) return;
    if (error) this.write(errorReply(null, error));
    this.closeReason = error ?? this.refusal ?? new AgentdError("CONNECTION_LOST", "The connection was closed.");
    this.connection.dispose();
    // Reading on lets the other end finish its write and see the error, not a broken pipe.
    this.socket.resume().end();
    setTimeout(() => this.socket.destroy(), closeGraceMs).unref();
    this.socket.unref();
    this.handlers.closed?.(this.closeReason);
  }

  private get blocked(): boolean {
    const unread = this.repliesUnread && this.socket.writable;
    return this.dispatching || this.paused || unread || this.openRequests >= mostOpenRequests;
  }

  private pump(): void {
    while (!this.closeReason && !this.blocked) {
      let body: string | undefined;
      try {
        body = this.decoder.next();
      } catch (error) {
        this.close(error as AgentdError);
        return;
      }
      if (body !== undefined) {
        this.dispatch(body);
      } else {
        // A script may close its half and still wait for its replies.
        if (!this.inputEnded) this.socket.resume();
        else if (this.openRequests === 0 || !this.socket.writable) this.close();
        return;
      }
    }
  }

  private dispatch(body: string): void {
    const message = parseMessage(body);
    if (!message) {
      const error = new AgentdError("INVALID_FRAME", "The frame's body is not one JSON-RPC 2.0 message in UTF-8.");
      this.write(errorReply(null, error));
    } else if (Message.isResponse(message) && message.id === null) {
      this.refusal = message.error ? fromResponseError(message.error) : undefined;
    } else if (!(Message.isNotification(message) && message.method.startsWith("$/"))) {
      if (Message.isRequest(message)) this.openRequests++;
      this.dispatching = true;
      this.reader.feed(message);
    }
  }

  private async answer(method: string, params: unknown): Promise<unknown> {
    try {
      if (!this.handlers.request) throw new AgentdError("UNKNOWN_METHOD", "This end takes no requests.");
      return await this.handlers.request(method, params);
    } catch (error) {
      throw toResponseError(error);
    }
  }

  private write(message: Message): void {
    const reply = Message.isResponse(message) ? message : undefined;
    let body = JSON.stringify(message);
    if (body.length * 3 > limits.messageBytes && Buffer.byteLength(body) > limits.messageBytes) {
      const error = messageTooLarge(Buffer.byteLength(body));
      if (Message.isRequest(message)) {
        queueMicrotask(() => this.reader.feed(errorReply(message.id, error)));
        return;
      }
      if (!reply) throw error;
      body = JSON.stringify(errorReply(reply.id, error));
    }
    if (this.socket.writable) this.socket.write(encodeFrame(body));
    if (!reply) return;
    this.repliesUnread = this.socket.writableNeedDrain;
    if (reply.id !== null) {
      this.openRequests--;
      this.pump();
    }
  }
}

function parseMessage(body: string): Message | undefined {
  try {
    const message = JSON.parse(body) as Message;
    const known = Message.isRequest(message) || Message.isNotification(message) || Message.isResponse(message);
    return known ? message : undefined;
  } catch {
    return undefined;
  }
}

function errorReply(id: number | string | null, error: AgentdError): Message {
  return { jsonrpc: "2.0", id, error: toResponseError(error).toJson() } as Message;
}

class FedReader extends AbstractMessageReader {
  feed: DataCallback = () => {};

  listen(callback: DataCallback): Disposable {
    this.feed = callback;
    return Disposable.create(() => {});
  }
}

class DirectWriter extends AbstractMessageWriter {
  constructor(private readonly send: (message: Message) => void) {
    super();
  }

  async write(message: Message): Promise<void> {
    this.send(message);
  }

  end(): void {}
}
