import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { AgentdError, messageOf } from "@agentd/protocol";
import { Listeners } from "@agentd/protocol/wire";
import type { Logger } from "pino";
import { Alarm } from "../../../base/alarm.ts";
import { deadFolders, mountBack } from "../../../base/mount-guard.ts";
import { nodeProgram } from "../../../base/node-program.ts";
import { fork } from "../../../base/spawn.ts";
import type { KeyStore } from "../../../settings/secrets/keys.ts";
import type { HistoryIndex } from "../index/history-index.ts";
import type { Indexer } from "../worker/indexer.ts";
import type { Scan } from "../worker/link.ts";
import type { IndexerMethod, Report, Request } from "../worker/messages.ts";
import { Trail } from "./trail.ts";

/** Long enough to outlast the pauses within a turn. */
const lingerMs = 15_000;
/** A process that waits for a dead mount's server may not even be killed. */
const exitWithinMs = 1000;
const keepOffFileMs = 10 * 60_000;

interface Call extends Pick<Request, "method" | "params"> {
  /** It refills the queue of an indexer that was stuck, and nobody awaits it. */
  isRepeat?: boolean;
  resolve(result: never): void;
  reject(error: Error): void;
}

/** The daemon's handle on the indexer, which is started when needed and ended when it has nothing to do. */
export class IndexerProcess {
  /** The index, or `pending`, may have changed. */
  readonly moved = new Listeners();
  /** It ended with work undone. */
  readonly died = new Listeners<[reason: string]>();
  /** How many sources are still to be read. */
  pending = 0;
  private child: ChildProcess | undefined;
  private trail: Trail | undefined;
  /** By store: the scans from which the indexer's queue may have come. */
  private readonly scans = new Map<string, Scan>();
  private readonly calls = new Map<number, Call>();
  /** While a stuck indexer is being replaced: the calls for the next. */
  private deferred: Call[] | undefined;
  /** Those that an indexer waited for in vain, although their mounts answer. */
  private readonly silentFiles = new Set<string>();
  private readonly idle = new Alarm(() => void this.stop());
  private lastId = 0;
  private closed = false;

  constructor(
    private readonly deps: { log: Logger; keys: KeyStore },
    private readonly index: HistoryIndex,
  ) {}

  get isRunning(): boolean {
    return this.child !== undefined || this.deferred !== undefined;
  }

  async call<M extends IndexerMethod>(method: M, params: Request<M>["params"]): Promise<ReturnType<Indexer[M]>> {
    if (this.closed) throw new AgentdError("DAEMON_UNAVAILABLE", "The daemon is stopping.");
    return new Promise((resolve, reject) => this.send({ method, params, resolve, reject }));
  }

  /** Each of its steps is a transaction, so it can be killed at any moment. */
  async stop(reason = "it was stopped"): Promise<void> {
    this.pending = 0;
    this.idle.set(undefined);
    for (const call of [...this.calls.values(), ...(this.deferred?.splice(0) ?? [])]) call.reject(failure(reason));
    await this.kill();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.stop();
  }

  private get isBusy(): boolean {
    return this.pending > 0 || this.calls.size > 0;
  }

  private send(call: Call): void {
    if (this.deferred) return void this.deferred.push(call);
    const { method, params } = call;
    const child = this.child ?? this.start();
    const id = ++this.lastId;
    this.idle.set(undefined);
    const silent = [...deadFolders(), ...this.silentFiles];
    child.send({ id, method, params, secrets: this.deps.keys.secrets(), deadFolders: silent } satisfies Request);
    this.calls.set(id, call);
    if (!("store" in params)) return;
    if (typeof params.store !== "string") this.scans.set(params.store.id, { ...(params as Scan), paths: undefined });
    else if (method === "drop") this.scans.delete(params.store);
  }

  /** Gives whether it is gone. */
  private async kill(): Promise<boolean> {
    const { child } = this;
    this.child = undefined;
    this.calls.clear();
    this.scans.clear();
    this.trail?.close();
    this.trail = undefined;
    if (!child?.kill("SIGKILL")) return true;
    return Promise.race([once(child, "exit").then(() => true), delay(exitWithinMs, false, { ref: false })]);
  }

  /** Those who wait for other stores notice nothing but the delay. */
  private async replace(path: string, isMountDead: boolean): Promise<void> {
    if (!isMountDead) {
      this.silentFiles.add(path);
      setTimeout(() => this.silentFiles.delete(path) && mountBack.emit(), keepOffFileMs).unref();
    }
    const ignore = (): void => {};
    const refill = [...this.scans.values()].map(
      (params): Call => ({ method: "scan", params, isRepeat: true, resolve: ignore, reject: ignore }),
    );
    const calls = [...refill, ...[...this.calls.values()].filter(({ isRepeat }) => !isRepeat)];
    this.deferred = calls;
    try {
      if (!(await this.kill())) await this.index.escapeLocks();
      this.deferred = undefined;
      for (const call of calls) this.send(call);
    } catch (error) {
      this.deferred = undefined;
      for (const call of calls) call.reject(failure(messageOf(error)));
      void this.stop();
    }
    if (!this.closed) this.died.emit(`${path} does not answer`);
  }

  private start(): ChildProcess {
    this.index.ensure();
    this.trail ??= Trail.open(`${this.index.path}.trail`);
    const { trail } = this;
    const child = fork(join(__dirname, "history-worker.cjs"), [this.index.path, trail ? "4" : ""], {
      execArgv: ["--max-old-space-size=160", "--max-semi-space-size=4"],
      execPath: nodeProgram(),
      env: { PATH: process.env.PATH },
      stdio: ["ignore", "ignore", "ignore", "ipc", trail?.fd ?? "ignore"],
    });
    const ifCurrent = (react: () => void): void => void (this.child === child && react());
    child.on("message", (report: Report) => ifCurrent(() => this.receive(report)));
    child.on("error", (error) => ifCurrent(() => this.lose(error.message)));
    child.on("close", (code, signal) => ifCurrent(() => this.lose(`it ended with ${signal ?? `code ${code}`}`)));
    trail?.follow(
      () => this.isBusy,
      (path, isMountDead) => void this.replace(path, isMountDead),
    );
    this.child = child;
    return child;
  }

  private receive(report: Report): void {
    if (report.type === "failed") {
      this.lose(report.error);
      if (report.damaged) this.index.wipe();
      return;
    }
    if (report.type === "log") this.deps.log[report.level](report.message);
    if (report.type === "reply") {
      const call = this.calls.get(report.id);
      this.calls.delete(report.id);
      if (report.error === undefined) call?.resolve(report.result as never);
      else call?.reject(new Error(report.error));
    }
    const isRefilling = [...this.calls.values()].some(({ isRepeat }) => isRepeat);
    if (!isRefilling) this.pending = report.pending;
    if (!this.isBusy) {
      this.scans.clear();
      this.idle.set(Date.now() + lingerMs);
    }
    if (report.type !== "log") this.moved.emit();
  }

  private lose(reason: string): void {
    const wasBusy = this.isBusy;
    void this.stop(reason);
    if (wasBusy) this.died.emit(reason);
  }
}

function failure(reason: string): AgentdError {
  return new AgentdError("INTERNAL", `The history indexer did not finish: ${reason}. Try again.`);
}
