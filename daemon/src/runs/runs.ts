import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { AgentdError, hasCode, type Paths } from "@agentd/protocol";
import { Listeners } from "@agentd/protocol/wire";
import { canOpen, tooFewDescriptors } from "../base/descriptors.ts";
import { writing } from "../base/files.ts";
import { onOwnCore } from "../base/own-turn.ts";
import type { ProcessSpec } from "../link/link.ts";
import type { RunRow } from "../store/runs.ts";
import type { Reserve } from "../store/safety/reserve.ts";
import { endAgent, endStray, livingRunner } from "./remains.ts";
import type { RunDeps } from "./run.ts";
import { ActiveRun, type Intent } from "./run.ts";
import { Runner, type RunnerPlace } from "./runner.ts";
import { assertCanLaunch } from "./runner-launch.ts";

/** Longer than a runner takes to end a stubborn agent by force. */
const stopTimeoutMs = 8000;
/** To end its agent, a runner looks through all processes several times. */
const usualEndMs = 100;
const checkEndMs = 1000;
/** Longer than a journal that found no room waits before it is offered again. */
const storeExitMs = 2000;
/** An empty file takes no room, so on a full disk it stands in for the intent to stop. */
const stopMark = "stopped";
const byUser: Intent = { stop: "user" };
/** What the daemon needs beside one for each run: to serve, to watch, and to start its own helpers. */
const spareDescriptors = 16;
const descriptorsOfLaunch = 4;

/** The runs that exist, from their start or adoption to their end. */
export class Runs {
  private readonly active = new Map<string, { run: ActiveRun; release(): void }>();
  private readonly launching = new Set<ActiveRun>();
  /** Of the folders of runs that have ended. */
  private readonly removals = new Map<string, Promise<void>>();
  private readonly changes = new Listeners<[string]>();
  private readonly followers = new Set<(run: ActiveRun) => () => void>();

  constructor(private readonly deps: RunDeps & { paths: Paths; reserve: Reserve }) {}

  get folder(): string {
    return join(this.deps.paths.state, "runs");
  }

  of(key: string): ActiveRun | undefined {
    return this.active.get(this.deps.rows.idOf(key) ?? "")?.run;
  }

  all(): ActiveRun[] {
    return [...this.active.values()].map(({ run }) => run);
  }

  /** Calls back with a thread's key when a run has begun, ended, arrived or left there. */
  onChange(listener: (key: string) => void): () => void {
    return this.changes.add(listener);
  }

  /** Calls back for each run once its journal has been caught up with, and the result when it is over. */
  followEach(follower: (run: ActiveRun) => () => void): void {
    this.followers.add(follower);
  }

  /** Makes the folder of a run that is being prepared, and returns its scratch folder. */
  makeFolder(id: string): string {
    const scratch = join(this.placeOf(id).dir, "scratch");
    writing(this.folder, () => mkdirSync(scratch, { recursive: true, mode: 0o700 }));
    return scratch;
  }

  /** At once, since many launches that are refused for want of descriptors would each need one for it. */
  removeFolder(id: string): void {
    const { dir, socket } = this.placeOf(id);
    for (const path of [dir, socket]) rmSync(path, { recursive: true, force: true });
  }

  /** For a folder that belongs to no stored run. Whatever still runs from it is ended first. */
  async discard(id: string): Promise<void> {
    await endStray(this.placeOf(id));
    this.removeFolder(id);
  }

  async isAlive(id: string): Promise<boolean> {
    return (await livingRunner(this.placeOf(id))) !== undefined;
  }

  assertInstalled(transport: string): Promise<void> {
    return assertCanLaunch(transport, __dirname);
  }

  /** Refuses a run that would starve the daemon. It holds until the next `await`. */
  assertRoom(): void {
    const launching = this.launching.size + 1;
    if (!canOpen(spareDescriptors + launching * descriptorsOfLaunch)) throw tooFewDescriptors("another thread");
  }

  assertCanAdopt(count: number): void {
    if (!canOpen(count + spareDescriptors / 2)) throw tooFewDescriptors(`its ${count} live threads`);
  }

  insert(row: RunRow): void {
    this.deps.rows.insert(row);
  }

  /** Starts the runner of a run that has been stored. */
  start(row: RunRow, spec: ProcessSpec & { transport: string }): ActiveRun {
    const place = this.placeOf(row.id);
    const run = new ActiveRun(this.deps, row, place, (entries) =>
      Runner.start(place, spec, { entries }, this.deps.log),
    );
    this.launching.add(run);
    void run.runner.ready.then(() => this.launching.delete(run));
    return this.track(run);
  }

  /** Takes over the runs of an earlier daemon, living or not. */
  adoptAll(): ActiveRun[] {
    return this.deps.rows.all().map((row) => {
      const place = this.placeOf(row.id);
      const adopt = new ActiveRun(this.deps, row, place, (entries) =>
        Runner.adopt(place, row.position, { entries }, this.deps.log),
      );
      const run = this.track(adopt);
      if (existsSync(join(place.dir, stopMark))) run.unsavedIntent = byUser;
      if (run.record.intent) {
        this.finish(run).catch((err: unknown) => this.deps.log.warn({ err, key: run.key }, "Could not end a run"));
      }
      return run;
    });
  }

  /** Ends a run. The intent is stored first, so that no later daemon takes the exit for a crash. */
  async end(run: ActiveRun, intent: Intent, timeoutMs: number = stopTimeoutMs): Promise<void> {
    try {
      run.amend({ intent });
    } catch (error) {
      // It may be this very agent that fills the disk.
      if (!hasCode(error, "STORAGE_FAILED") || !isDeepStrictEqual(intent, byUser)) throw error;
      run.unsavedIntent = intent;
      this.markStopped(run);
    }
    await this.finish(run, timeoutMs);
  }

  close(): void {
    for (const { run, release } of this.active.values()) {
      release();
      run.detach();
    }
    this.active.clear();
  }

  private async finish(run: ActiveRun, timeoutMs: number = stopTimeoutMs): Promise<void> {
    await onOwnCore(usualEndMs, async () => {
      // A runner that cannot be asked is dealt with below.
      run.runner.request("stop", {}).catch(() => {});
      await run.untilEnded(usualEndMs);
      await this.removals.get(run.id);
    });
    const deadline = performance.now() + timeoutMs;
    while (!(await run.untilEnded(Math.min(checkEndMs, timeoutMs)))) {
      if (run.unsavedIntent || this.deps.reserve.isDiskFull()) await this.finishWithoutRoom(run);
      if (!run.ended && performance.now() >= deadline) await run.runner.kill();
    }
    await this.removals.get(run.id);
  }

  /** The agent goes first, or it would take the reserve as well. */
  private async finishWithoutRoom(run: ActiveRun): Promise<void> {
    const { reserve, paths } = this.deps;
    await endAgent(run.place);
    const hasRoom = reserve.makeRoom();
    if ((await run.untilEnded(storeExitMs)) || (hasRoom && this.saveIntent(run))) return;
    throw new AgentdError(
      "STORAGE_FAILED",
      `The agent of ${run.key} has been ended, but ${paths.state} cannot be written. Free some space, and the thread will catch up.`,
    );
  }

  private saveIntent(run: ActiveRun): boolean {
    try {
      run.amend({});
      run.unsavedIntent = undefined;
      return true;
    } catch {
      return false;
    }
  }

  private markStopped({ place, key }: ActiveRun): void {
    try {
      writeFileSync(join(place.dir, stopMark), "", { mode: 0o600 });
    } catch (err) {
      this.deps.log.warn({ err, key }, "Could not note that a thread is being stopped");
    }
  }

  private track(run: ActiveRun): ActiveRun {
    const ends: (() => void)[] = [];
    const release = (): void => {
      for (const end of ends.splice(0)) end();
    };
    this.active.set(run.id, { run, release });
    this.changes.emit(run.key);
    run.left.add((key) => {
      if (run.ended) this.forget(run);
      this.changes.emit(key);
      if (!run.ended) this.changes.emit(run.key);
    });
    void run.runner.ready.then(() => {
      for (const follow of [() => run.driver.follow?.(run), ...this.followers]) {
        const end = this.active.has(run.id) && follow(run);
        if (end) ends.push(end);
      }
    });
    return run;
  }

  private forget({ id, place }: ActiveRun): void {
    this.active.get(id)?.release();
    this.active.delete(id);
    // The runner's handle is still in the middle of delivering its exit.
    const removal = nextTurn()
      .then(async () => {
        for (const path of [place.socket, place.dir]) await rm(path, { recursive: true, force: true });
      })
      .catch((err: unknown) => this.deps.log.warn({ err, run: id }, "Could not remove a run's folder"))
      .finally(() => this.removals.delete(id));
    this.removals.set(id, removal);
  }

  placeOf(id: string): RunnerPlace {
    return { dir: join(this.folder, id), socket: join(this.deps.paths.sockets, `${id}.sock`) };
  }
}
