import type { Socket } from "node:net";
import { AgentdError } from "../errors.ts";
import { limits } from "../limits.ts";
import { encodeFrame, FrameDecoder, messageTooLarge } from "./frames.ts";
import { type Call, errorOf, errorReply, type Id, parseMessage, type Reply, serialize } from "./messages.ts";

export interface PeerHandlers {
  request?(method: string, params: unknown): unknown;
  notification?(method: string, params: unknown): void;
  /** Called once, after the last message that arrived has been handled. */
  closed?(reason: AgentdError): void;
}

const mostOpenRequests = 64;
const closeGraceMs = 1000;

/**
 * One end of a JSON-RPC connection. It takes one message in each turn of the event loop and queues none, so
 * a peer that floods us or ignores our replies is left waiting in the kernel's buffer.
 */
export class Peer {
  private readonly decoder = new FrameDecoder();
  private readonly awaited = new Map<Id, { resolve(result: unknown): void; reject(error: AgentdError): void }>();
  private nextId = 0;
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

  request(method: string, params: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closeReason) throw this.closeReason;
      const id = this.nextId++;
      this.write({ id, method, params });
      this.awaited.set(id, { resolve, reject });
    });
  }

  notify(method: string, params: object): void {
    this.write({ method, params });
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
    for (const { reject } of this.awaited.values()) reject(this.closeReason);
    this.awaited.clear();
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
    if (this.closeReason || this.blocked) return;
    let body: string | undefined;
    try {
      body = this.decoder.next();
    } catch (error) {
      this.close(error as AgentdError);
      return;
    }
    if (body !== undefined) this.dispatch(body);
    else if (!this.inputEnded) this.socket.resume();
    // A script may close its half and still wait for its replies.
    else if (this.openRequests === 0 || !this.socket.writable) this.close();
  }

  private dispatch(body: string): void {
    // Whoever awaits this message has their turn before the next one comes.
    this.dispatching = true;
    setImmediate(() => {
      this.dispatching = false;
      this.pump();
    });
    const message = parseMessage(body);
    if (!message) this.reply(errorReply(null, notJsonRpc()));
    else if ("method" in message) void this.answer(message);
    else this.settle(message);
  }

  private settle({ id, result, error }: Reply): void {
    if (id === null) {
      this.refusal = error && errorOf(error);
      return;
    }
    const request = this.awaited.get(id);
    this.awaited.delete(id);
    if (error) request?.reject(errorOf(error));
    else request?.resolve(result);
  }

  private async answer({ id, method, params }: Call): Promise<void> {
    const { request = takeNoRequests, notification } = this.handlers;
    if (id !== undefined) this.openRequests++;
    try {
      const result = await (id === undefined ? notification : request)?.(method, params);
      if (id !== undefined) this.reply({ id, result: result ?? null });
    } catch (error) {
      // The sender of a notification has asked not to be told.
      if (id !== undefined) this.reply(errorReply(id, error));
    }
  }

  private reply(reply: Reply): void {
    this.write(reply);
    this.repliesUnread = this.socket.writableNeedDrain;
    if (reply.id !== null) this.openRequests--;
    this.pump();
  }

  private write(message: Call | Reply): void {
    const body = serialize(message);
    if (body.length * 3 > limits.messageBytes && Buffer.byteLength(body) > limits.messageBytes) {
      throw messageTooLarge(Buffer.byteLength(body));
    }
    if (this.socket.writable) this.socket.write(encodeFrame(body));
  }
}

function takeNoRequests(): never {
  throw new AgentdError("UNKNOWN_METHOD", "This end takes no requests.");
}

function notJsonRpc(): AgentdError {
  return new AgentdError("INVALID_FRAME", "The frame's body is not one JSON-RPC 2.0 message in UTF-8.");
}
