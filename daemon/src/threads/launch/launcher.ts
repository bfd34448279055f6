import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Paths } from "@agentd/protocol";
import { AgentdError, isLive, limits, type Warning } from "@agentd/protocol";
import { accountOf } from "../../agents/account.ts";
import { assertNoCommand } from "../../agents/prompt-guards.ts";
import { currentBranch } from "../../base/branch.ts";
import { ownTurn } from "../../base/own-turn.ts";
import { processTable } from "../../base/processes/table.ts";
import type { Launch, Prepared } from "../../runs/driver.ts";
import type { ActiveRun, RunRecord } from "../../runs/run.ts";
import type { Runs } from "../../runs/runs.ts";
import type { KeyStore } from "../../settings/secrets/keys.ts";
import type { Database } from "../../store/database.ts";
import type { EventLog } from "../../store/event-log.ts";
import type { RunRow } from "../../store/runs.ts";
import type { ThreadPatch } from "../../store/thread-record.ts";
import type { ThreadStore } from "../../store/thread-store.ts";
import type { Hooks } from "../hooks.ts";
import type { DescribeDeps, LaunchOrder } from "./describe.ts";
import { describeLaunch } from "./describe.ts";
import type { Opening } from "./plan.ts";

interface Deps extends DescribeDeps {
  db: Database;
  events: EventLog;
  paths: Paths;
  keys: KeyStore;
  threads: ThreadStore;
  runs: Runs;
  hooks: Hooks;
}

export interface Launched {
  key: string;
  promptId?: string;
  warnings?: Warning[];
}

/** What a user must know of a thread that leaves ACP for the terminal unasked. */
export const fallbackWarning: Warning = {
  code: "ACP_UNAVAILABLE",
  message: "Structured view unavailable — using terminal mode",
};

const spawnTimeoutMs = 30_000;

/** Starts an agent's process for a thread. A launch that is refused has changed nothing. */
export class Launcher {
  /** The threads whose latest launch started no agent: its runner died first, or is silent. */
  private readonly agentless = new Set<string>();

  constructor(private readonly deps: Deps) {}

  async launch(order: LaunchOrder): Promise<ActiveRun> {
    const { runs } = this.deps;
    const id = newRunId();
    let row: RunRow;
    let prepared: Prepared<unknown>;
    try {
      await runs.assertInstalled(order.thread.transport);
      const offered = this.describe(order, id);
      prepared = await this.prepare(offered, order);
      const branch = await currentBranch(order.thread.cwd);
      await this.passGate(order, prepared);
      await ownTurn();
      runs.assertRoom();
      row = this.store(id, order, offered, prepared, branch);
    } catch (error) {
      runs.removeFolder(id);
      throw error;
    }
    const run = runs.start(row, prepared.spec);
    await run.until(() => run.position > 0, spawnTimeoutMs);
    if (run.hasSpawned) this.agentless.delete(row.thread);
    else this.agentless.add(row.thread);
    return run;
  }

  /**
   * Throws unless a launch has led to an agent's process. Only if it has not is there anything to wait for: a slow
   * runner, or the restarts, which need the thread's lock.
   */
  async confirm(key: string): Promise<void> {
    const { threads, runs, events } = this.deps;
    if (!this.agentless.has(key)) return;
    const isUp = (): boolean => runs.of(key)?.hasSpawned === true || threads.get(key).stopReason === "exited";
    await events.until(() => !threads.find(key) || isUp() || !isLive(threads.get(key)), spawnTimeoutMs);
    if (isUp()) return;
    const thread = threads.get(key);
    const reason = thread.exit?.reason.replace(/\.$/, "") ?? `its runner ${runs.of(key) ? "does not answer" : "ended"}`;
    const next = isLive(thread)
      ? `It is still being tried, until "agentctl stop ${key}"`
      : `"agentctl resume ${key}" tries again`;
    throw new AgentdError("LAUNCH_FAILED", `The agent could not be started: ${reason}. ${next}.`);
  }

  /** Throws what the launch would throw, and starts nothing. */
  async rehearse(order: LaunchOrder): Promise<void> {
    const { runs } = this.deps;
    const id = newRunId();
    try {
      await this.prepare(this.describe(order, id), order);
    } finally {
      runs.removeFolder(id);
    }
  }

  threadFolder(key: string): string {
    return join(this.deps.paths.state, "threads", encodeURIComponent(key));
  }

  private describe(order: LaunchOrder, id: string): Launch {
    const { runs } = this.deps;
    const folders = { scratchDir: runs.makeFolder(id), threadDir: this.threadFolder(order.thread.key) };
    return describeLaunch(this.deps, order, folders, runs.placeOf(id).socket);
  }

  /** After all else that can refuse the launch, since a hook may move the agent's own files. */
  private async passGate({ thread, env }: LaunchOrder, { carriesPrompt }: Prepared<unknown>): Promise<void> {
    const { threads, hooks } = this.deps;
    const stored = threads.find(thread.key);
    if (!stored || !isLive(stored)) this.assertRoom();
    if (thread.archived) await hooks.run("unarchive", thread);
    await hooks.run("beforeLaunch", thread);
    await hooks.run(carriesPrompt ? "beforePrompt" : "launchingIdle", thread, env);
  }

  private async prepare(launch: Launch, order: LaunchOrder): Promise<Prepared<unknown>> {
    const { agent, thread } = launch;
    const driver = this.deps.drivers[thread.transport];
    if (order.prompt && agent.isBuiltIn) assertNoCommand(order.prompt, agent);
    const prepared = await driver.prepare(launch);
    const carried = prepared.carriesPrompt && launch.promptId === order.prompt?.id;
    if (order.prompt && !carried) driver.checkPrompt?.(order.prompt, agent, undefined, thread);
    return prepared;
  }

  private store(id: string, order: LaunchOrder, launch: Launch, prepared: Prepared<unknown>, branch?: string): RunRow {
    const { db, threads, prompts, environments, runs, keys, failures, hooks } = this.deps;
    const { thread, opening } = order;
    const { key } = thread;
    const carriedPrompt = prepared.carriesPrompt ? launch.promptId : undefined;
    const now = Date.now();
    const record: RunRecord = {
      transport: thread.transport,
      boot: processTable.boot(),
      startedAt: now,
      touchedAt: now,
      reopened: launch.request.opening !== "new",
      carriedPrompt,
      rollBackTo: order.rollBackTo,
    };
    const row = {
      id,
      thread: key,
      position: 0,
      record: JSON.stringify(record),
      memory: JSON.stringify(prepared.memory),
    };
    const patch: ThreadPatch = {
      ...{ cwd: thread.cwd, project: thread.project, worktree: thread.worktree, landed: thread.landed },
      transport: thread.transport,
      mode: prepared.mode,
      account: accountOf(launch.agent, thread, launch.request.env),
      restarts: thread.restarts,
      nativeId: prepared.nativeId ?? launch.request.nativeId,
      branch: branch ?? thread.branch,
      hadTurn: opening !== "new" || undefined,
      launchPromptId: opening === "new" ? carriedPrompt : thread.launchPromptId,
      usesStoredKey: Object.keys(keys.envFor(launch.agent.definition)).length > 0 || undefined,
      ...{ discovered: undefined, offers: undefined, notResumable: undefined, archived: false },
    };

    db.transaction(() => {
      // Discovery may have come upon a fork while it was being made.
      const twin = thread.forkedFrom && patch.nativeId ? threads.byNativeId(thread.agent, patch.nativeId) : undefined;
      // Under the same key, a deletion would tell whoever waits for the fork that it is gone.
      if (twin?.discovered && twin.key === key) threads.replace(thread);
      else if (twin?.discovered) threads.remove(twin.key);
      const stored = threads.find(key);
      if (!stored || !isLive(stored)) this.assertRoom();
      if (stored) for (const notice of order.notices ?? []) threads.notice(key, notice);
      threads.changing(key, () => {
        if (!stored) threads.create(thread);
        threads.advance(key, "launch", patch);
        if (opening === "rerun") failures.overlook(key);
        failures.launched(key);
      });
      if (!stored) for (const notice of order.notices ?? []) threads.notice(key, notice);
      environments.keep(key, order.env);
      hooks.record("launched", threads.get(key));
      this.settleUnconfirmed(key, opening);
      if (order.prompt) prompts.add(key, order.prompt);
      if (carriedPrompt) {
        prompts.addNotes(carriedPrompt, thread.notes);
        prompts.markSent(carriedPrompt, true);
      }
      runs.insert(row);
    });
    return row;
  }

  /** A prompt that went with an earlier command is safe to send again only if no conversation came of it. */
  private settleUnconfirmed(key: string, opening: Opening): void {
    const { prompts } = this.deps;
    const [head] = prompts.inState(key, "queued", 1);
    if (!head?.sent) return;
    if (opening === "new") prompts.markSent(head.id, false);
    else this.deps.failures.promptLost(head.id, "The agent ended before it was seen to take the prompt.");
  }

  private assertRoom(): void {
    if (this.deps.threads.countLive() < limits.liveThreads) return;
    throw new AgentdError("LIMIT_REACHED", `At most ${limits.liveThreads} threads can be live. Stop one first.`);
  }
}

function newRunId(): string {
  return randomBytes(6).toString("hex");
}
