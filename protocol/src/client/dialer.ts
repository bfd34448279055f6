import { createConnection, type Socket } from "node:net";
import { dirname, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { AgentdError, hasCode } from "../errors.ts";
import { assertOwned, type Environment, resolvePaths } from "../paths.ts";
import { type Launch, launchDaemon } from "./launch.ts";

export interface DialOptions {
  /** Locates the daemon, and is the environment of one that has to be started. Default: `process.env`. */
  env?: Environment;
  /** The socket's path. Default: derived from `env`. */
  socket?: string;
  /** Whether to start a daemon that is not running. Default: true. */
  autoStart?: boolean;
  /** How to start it. Default: `agentctl daemon start`, which knows about an installed service. */
  daemonCommand?: string[];
}

/** Why nobody listens. A daemon that is stopped on purpose removes its socket; one that crashes cannot. */
type Absence = "stopped" | "crashed";

type Greet = (socket: Socket) => Promise<{ pid: number }>;

export const startTimeoutMs = 30_000;
const startPollMs = 10;

/** Opens sockets to one daemon, starting it where that is wanted. */
export class Dialer {
  readonly path: string;
  private readonly env: Environment;

  constructor(private readonly options: DialOptions) {
    this.env = options.env ?? process.env;
    const paths = resolvePaths(this.env);
    this.path = options.socket ? resolve(options.socket) : paths.socket;
    if (dirname(this.path) === paths.sockets) assertOwned(paths.sockets);
  }

  /** A socket to a daemon that is running. */
  async dial(): Promise<Socket> {
    const socket = await this.knock();
    if (typeof socket === "string") throw this.unavailable(socket);
    return socket;
  }

  /** Hands `greet` a socket, starting the daemon if it is absent for one of the given reasons. */
  async reach(startIf: Absence[], greet: Greet, signal: AbortSignal): Promise<void> {
    const socket = await this.knock();
    if (typeof socket !== "string") await greet(socket);
    else if (this.options.autoStart !== false && startIf.includes(socket)) await this.start(greet, signal);
    else throw this.unavailable(socket);
  }

  private async start(greet: Greet, signal: AbortSignal): Promise<void> {
    const command = this.options.daemonCommand ?? ["agentctl", "daemon", "start"];
    const deadline = Date.now() + startTimeoutMs;
    let launch: Launch | undefined;
    try {
      while (Date.now() < deadline) {
        signal.throwIfAborted();
        if (!launch || launch.isOver()) launch = await launchDaemon(command, this.env, this.path);
        await delay(startPollMs);
        const socket = await this.knock();
        if (typeof socket !== "string") return await launch.settle((await greet(socket)).pid);
      }
    } finally {
      launch?.release();
    }
    throw new AgentdError(
      "DAEMON_UNAVAILABLE",
      `The daemon did not listen on ${this.path} within ${startTimeoutMs / 1000} s. See ${resolvePaths(this.env).log}.`,
    );
  }

  private unavailable(absent: Absence): AgentdError {
    const message = `No daemon listens on ${this.path}. Start one with \`agentctl daemon start\`.`;
    return new AgentdError("DAEMON_UNAVAILABLE", message, { absent });
  }

  private async knock(): Promise<Socket | Absence> {
    try {
      assertOwned(this.path);
      return await new Promise<Socket>((connected, failed) => {
        const socket = createConnection(this.path, () => connected(socket)).once("error", failed);
      });
    } catch (error) {
      if (hasCode(error, "UNSAFE_PATH")) throw error;
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT") return "stopped";
      if (code === "ECONNREFUSED" || code === "ECONNRESET") return "crashed";
      throw new AgentdError("DAEMON_UNAVAILABLE", `Cannot connect to ${this.path} (${code}). Run \`agentctl doctor\`.`);
    }
  }
}

/** The pause before a further attempt to reconnect. */
export function backOff(attempt: number, signal: AbortSignal): Promise<void> {
  return delay(Math.min(20 * 1.5 ** attempt, 1000), undefined, { signal }).catch(() => {});
}
