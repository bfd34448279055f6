import {
  AgentdError,
  type Environment,
  isLive,
  type StopReason,
  type TerminalSize,
  type Transport,
} from "@agentd/protocol";
import { assertAttachable, assertNoCommand } from "../../agents/prompt-guards.ts";
import type { AgentRegistry } from "../../agents/registry.ts";
import type { Env } from "../../base/env.ts";
import type { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Drivers } from "../../runs/driver.ts";
import type { Environments } from "../../runs/environments.ts";
import type { Runs } from "../../runs/runs.ts";
import { draftPrompt, type NewPrompt, type PromptStore } from "../../store/prompts.ts";
import type { ThreadPatch, ThreadRecord } from "../../store/thread-record.ts";
import type { ThreadStore } from "../../store/thread-store.ts";
import { isResumable } from "../capabilities.ts";
import type { Hooks } from "../hooks.ts";
import type { Launched, Launcher } from "../launch/launcher.ts";
import { type Leeway, type Opening, planLaunch } from "../launch/plan.ts";
import { relocated } from "../launch/relocate.ts";

interface Deps {
  agents: AgentRegistry;
  threads: ThreadStore;
  prompts: PromptStore;
  environments: Environments;
  drivers: Drivers;
  runs: Runs;
  locks: KeyedMutex;
  launcher: Launcher;
  hooks: Hooks;
}

export interface ResumeOptions {
  prompt?: NewPrompt;
  /** With it the environment is refreshed; without it the stored one is used again. */
  env?: Environment;
  size?: TerminalSize;
  transport?: Transport;
  /** For a thread whose own directory is gone. */
  cwd?: string;
  /** Launch it this way, without looking for its conversation. */
  opening?: Opening;
}

/** Resumes, restarts and stops threads. What is asked of one thread is done in order. */
export class Supervisor {
  constructor(private readonly deps: Deps) {}

  /** Brings a thread to life unless it is alive, and queues the prompt either way. One for later is only stored. */
  resume(key: string, options: ResumeOptions = {}): Promise<Launched> {
    const { locks, threads, agents } = this.deps;
    const prompt = options.prompt && draftPrompt(options.prompt);
    return locks.run(key, async () => {
      if (prompt && this.isRepeat(key, prompt)) return { key, promptId: prompt.id };
      if (prompt) assertNoCommand(prompt, agents.get(threads.get(key).agent));
      await assertAttachable(prompt?.attachments);
      const run = prompt && !prompt.raw ? this.deps.runs.of(key) : undefined;
      await run?.driver.untilKnown?.(run);
      const place = await this.placeFor(threads.get(key), options);
      const thread = { ...threads.get(key), ...place, restarts: 0 };
      if (isLive(thread) || prompt?.dueAt) {
        // So that what could not be resumed then is refused now.
        if (!isLive(thread)) await this.plan(thread, this.environmentFor(thread, undefined));
        if (prompt) this.enqueue(thread, prompt);
        return { key, promptId: prompt?.id };
      }

      if (options.transport && options.transport !== thread.transport) {
        thread.mode = await this.modeOf(thread);
        thread.transport = this.supported(thread, options.transport);
      }
      const env = this.environmentFor(thread, options.env);
      const opening = options.opening ?? (await this.plan(thread, env));
      await this.deps.launcher.launch({ thread, opening, env, prompt, size: options.size });
      return { key, promptId: prompt?.id };
    });
  }

  async wake(key: string): Promise<void> {
    // In the lock's order, so that a thread which is just being suspended is woken too.
    const { stopReason } = await this.deps.locks.run(key, () => this.deps.threads.get(key));
    if (stopReason === "suspended") await this.resume(key);
  }

  /** Refuses, with the agent still running, where its conversation could not be had back. */
  restart(key: string, options: Omit<ResumeOptions, "prompt" | "opening"> = {}): Promise<void> {
    const { locks, threads, runs, launcher } = this.deps;
    return locks.run(key, async () => {
      const before = threads.get(key);
      const transport = this.supported(before, options.transport ?? before.transport);
      const rollBackTo = transport === before.transport ? undefined : before.transport;
      const env = this.environmentFor(before, options.env);
      const leeway = { mayContinue: !rollBackTo };
      const change = { transport, mode: rollBackTo ? await this.modeOf(before) : before.mode };
      const run = runs.of(key);
      if (run) {
        const moved = { ...before, ...change };
        const opening = await this.plan(moved, env, { ...leeway, stillRunning: true });
        await runs.assertInstalled(transport);
        if (rollBackTo) await launcher.rehearse({ thread: moved, opening, env });
        await runs.end(run, "relaunch");
      }
      const thread = { ...threads.get(key), ...change, restarts: 0 };
      await launcher.launch({
        thread,
        opening: await this.plan(thread, env, leeway),
        env,
        size: options.size,
        rollBackTo,
      });
    });
  }

  stop(key: string, reason: StopReason = "user"): Promise<void> {
    return this.deps.locks.run(key, () => this.halt(key, reason));
  }

  /** For a caller that holds the thread's lock. Works in every state. */
  async halt(key: string, reason: StopReason): Promise<void> {
    const { threads, runs } = this.deps;
    const thread = threads.get(key);
    const run = runs.of(key);
    if (thread.external) {
      throw new AgentdError("THREAD_LIVE_ELSEWHERE", `${key} is running outside agentd. End it in its own terminal.`);
    }
    if (run) await runs.end(run, { stop: reason });
    else if (thread.state !== "stopped" || thread.stopReason === "suspended" || thread.stopReason === "interrupted") {
      threads.advance(key, "stop", { stopReason: reason });
    }
  }

  plan(thread: ThreadRecord, env: Env, leeway?: Leeway): Promise<Opening> {
    const agent = this.deps.agents.get(thread.agent);
    return planLaunch(this.deps, thread, agent, this.deps.environments.configured(agent, env), leeway);
  }

  /** The mode that a thread is in now. Only over ACP does agentd hear of each change. */
  async modeOf(thread: ThreadRecord): Promise<string | undefined> {
    const { agents, environments, drivers, runs } = this.deps;
    const driver = drivers[thread.transport];
    if (!driver.shownMode) return thread.mode;
    const agent = agents.get(thread.agent);
    return driver.shownMode(
      thread,
      agent,
      environments.configured(agent, environments.of(thread.key)),
      runs.of(thread.key),
    );
  }

  private async placeFor(thread: ThreadRecord, { cwd, env, opening }: ResumeOptions): Promise<ThreadPatch> {
    const { agents, drivers, hooks } = this.deps;
    if (cwd !== undefined) return relocated(thread, agents.get(thread.agent), cwd);
    const willLaunch = !isLive(thread) && (opening || isResumable(thread, agents.find(thread.agent), drivers));
    if (willLaunch) await hooks.run("restorePlace", thread, this.environmentFor(thread, env));
    return {};
  }

  /** A client that lost its connection sends a prompt again, under the same id. */
  private isRepeat(key: string, { id, text }: NewPrompt & { id: string }): boolean {
    const earlier = this.deps.prompts.whole(id);
    if (!earlier) return false;
    if (earlier.text === text && this.deps.threads.current(earlier.thread).key === this.deps.threads.current(key).key)
      return true;
    throw new AgentdError(
      "INVALID_PARAMS",
      `The id "${id}" is that of another prompt, in ${earlier.thread}. Choose another.`,
    );
  }

  private enqueue(thread: ThreadRecord, prompt: NewPrompt): void {
    const { drivers, agents, runs, prompts } = this.deps;
    const run = runs.of(thread.key);
    drivers[thread.transport].checkPrompt?.(prompt, run?.agent ?? agents.get(thread.agent), run?.memory, thread);
    prompts.add(thread.key, prompt);
  }

  private environmentFor(thread: ThreadRecord, caller: Environment | undefined): Env {
    const { environments } = this.deps;
    return caller ? environments.refreshed(thread, caller) : environments.of(thread.key);
  }

  private supported(thread: ThreadRecord, transport: Transport): Transport {
    this.deps.drivers[transport].assertSupports(this.deps.agents.get(thread.agent));
    return transport;
  }
}
