import { randomUUID } from "node:crypto";
import type { Transport } from "@agentd/protocol";
import { AgentdError, hasCode, type Params, type Warning } from "@agentd/protocol";
import type { RegisteredAgent } from "../../agents/behaviour.ts";
import { reopenerIn } from "../../agents/common/grammar.ts";
import { assertAttachable, assertNoCommand } from "../../agents/prompt-guards.ts";
import type { AgentRegistry } from "../../agents/registry.ts";
import { shell } from "../../agents/shell/index.ts";
import type { Env } from "../../base/env.ts";
import type { KeyedMutex } from "../../base/keyed-mutex.ts";
import { ownBeginning } from "../../base/own-turn.ts";
import { projectOf } from "../../base/project.ts";
import { startOf } from "../../base/text.ts";
import { existingDirectory } from "../../base/user-files.ts";
import type { Drivers } from "../../runs/driver.ts";
import type { Environments } from "../../runs/environments.ts";
import type { KeyStore } from "../../settings/secrets/keys.ts";
import type { Settings } from "../../settings/settings.ts";
import { draftPrompt, type NewPrompt } from "../../store/prompts.ts";
import { newRecord, type ThreadRecord } from "../../store/thread-record.ts";
import type { Hooks, Start } from "../hooks.ts";
import type { LaunchOrder } from "./describe.ts";
import type { Launched } from "./launcher.ts";
import { fallbackWarning, type Launcher } from "./launcher.ts";

interface Deps {
  settings: Settings;
  agents: AgentRegistry;
  keys: KeyStore;
  environments: Environments;
  drivers: Drivers;
  locks: KeyedMutex;
  launcher: Launcher;
  hooks: Hooks;
}

type StartParams = Params<"thread/start">;

/** What a thread has from the one that it comes from. */
export interface Origin {
  options: Partial<ThreadRecord>;
  /** What goes with the first prompt. */
  prompt?: Omit<NewPrompt, "id" | "text">;
  /** Called once the thread has its place. `id` is on offer for its conversation. */
  begin?(start: Start, id: string): Promise<Beginning>;
}

export interface Beginning {
  /** A conversation that was made for it, and is opened in place of a new one. */
  nativeId?: string;
  /** In place of the user's first prompt. */
  prompt?: string;
}

interface Checked {
  start: Start;
  transport: Transport;
  prompt: LaunchOrder["prompt"];
}

/** Begins new threads. One that is refused leaves nothing behind. */
export class Starter {
  constructor(private readonly deps: Deps) {}

  async start(params: StartParams, cancelled?: AbortSignal, origin?: Origin): Promise<Launched> {
    const { hooks } = this.deps;
    await ownBeginning();
    const checked = await this.check(params, origin);
    const launched = await this.begin(checked, cancelled, origin).catch(async (error: unknown) => {
      await hooks.run("abandonStart", checked.start);
      throw error;
    });
    await hooks.run("started", checked.start, launched.key);
    return launched;
  }

  private async begin(
    { start, transport, prompt }: Checked,
    cancelled?: AbortSignal,
    origin?: Origin,
  ): Promise<Launched> {
    const { agent, env, cwd, warnings, options, params } = start;
    for (const step of ["nameStart", "placeStart"] as const) {
      cancelled?.throwIfAborted();
      await this.deps.hooks.run(step, start);
    }

    const id = randomUUID();
    const thread: ThreadRecord = {
      ...newRecord(`${agent.definition.id}:${id}`, start.cwd, await projectOf(start.cwd), transport),
      nativeId: id,
      title: start.title,
      branch: start.branch,
      worktree: start.worktree,
      startedFrom: start.worktree && cwd,
      ...options,
    };
    const order: LaunchOrder = { thread, opening: "new", env, prompt, size: params.size };
    Object.assign(order, begunAs(order, await origin?.begin?.(start, id)));
    cancelled?.throwIfAborted();
    warnings.push(...(await this.launch(order)));
    return { key: thread.key, promptId: order.prompt?.id, warnings };
  }

  /** Throws what would refuse the start now, and makes nothing. */
  async check(params: StartParams, origin?: Origin): Promise<Checked> {
    const { environments, settings, agents, keys, hooks } = this.deps;
    // A file that was saved a moment ago counts, whether or not its watcher has fired yet.
    settings.reload();
    agents.reload();
    const warnings: Warning[] = [];
    const cwd = await existingDirectory(params.cwd);
    const env = environments.from(params.env);
    const prompt = params.prompt
      ? draftPrompt({ text: params.prompt, attachments: params.attachments, ...origin?.prompt })
      : undefined;
    await assertAttachable(prompt?.attachments);
    const agent = await this.chooseAgent(params.agent, env, prompt !== undefined, warnings);
    if (prompt && agent.isBuiltIn) assertNoCommand(prompt, agent);
    const usual = params.mcp && !agent.behaviour.withMcpServer ? "acp" : settings.current.defaultTransport;
    const transport = params.transport ?? (agent.capabilities.supportsAcp ? usual : "terminal");
    await this.checkOptions(agent, { ...params, cwd }, transport, env);
    const keyProblem = keys.problem(agent.definition.id);
    if (keyProblem) warnings.push({ code: "KEY_UNREADABLE", message: keyProblem });

    const { title, branch, base } = params;
    const wantsWorktree =
      params.worktree === true || branch !== undefined || base !== undefined || params.into !== undefined;
    const options = { ...optionsOf(params), ...environments.sealServers(params.mcpServers), ...origin?.options };
    const start: Start = {
      params,
      agent,
      env,
      prompt: prompt?.text,
      promptId: prompt?.retryOf ? undefined : prompt?.id,
      warnings,
      cwd,
      title,
      branch,
      wantsWorktree,
      options,
    };
    await hooks.run("checkStart", start);
    return { start, transport, prompt };
  }

  private async chooseAgent(
    id: string | undefined,
    env: Env,
    hasPrompt: boolean,
    warnings: Warning[],
  ): Promise<RegisteredAgent> {
    const { agents } = this.deps;
    const agent = id === undefined ? await agents.defaultFor(env) : agents.get(id);
    const remedy = 'Get one with "agentctl agent install claude" (or codex, gemini, copilot, opencode).';
    if (hasPrompt && id === undefined && (!agent || agent.definition.id === shell.definition.id)) {
      const cause = agent ? "The default agent is the shell" : "No coding agent is installed";
      throw new AgentdError(
        "NO_AGENT_INSTALLED",
        `${cause}, and a prompt runs as a command line only with "-a shell". ${remedy}`,
      );
    }
    if (agent) return agent;
    warnings.push({
      code: "NO_AGENT_INSTALLED",
      message: `No coding agent is installed, so this is your shell. ${remedy}`,
    });
    return agents.get(shell.definition.id);
  }

  private async checkOptions(
    agent: RegisteredAgent,
    params: StartParams,
    transport: Transport,
    env: Env,
  ): Promise<void> {
    const { capabilities, definition, behaviour } = agent;
    const refusal = (lack: string): AgentdError => new AgentdError("UNSUPPORTED", `${definition.name} ${lack}.`);
    if (params.yolo && !capabilities.supportsYolo) throw refusal("has no YOLO mode. Pass its own flag after --");
    if (params.profile && !capabilities.supportsProfile) throw refusal("has no profiles. Start it without --profile");
    const reopener = behaviour.grammar && reopenerIn(params.args ?? [], behaviour.grammar);
    if (reopener) {
      const remedy = `Use "agentctl resume ${definition.id}:ID" or "agentctl continue"`;
      throw refusal(`would go on in an existing conversation with ${reopener}, which makes no new thread. ${remedy}`);
    }
    const place = { cwd: params.cwd, env: this.deps.environments.configured(agent, env) };
    await this.deps.drivers[transport].checkStart(agent, params, place);
    if (params.profile) await behaviour.checkProfile?.(params.profile, place, definition);
  }

  private async launch(order: LaunchOrder): Promise<Warning[]> {
    const { launcher, settings, locks, drivers } = this.deps;
    const { thread } = order;
    return locks.run(thread.key, async () => {
      try {
        await launcher.launch(order);
        return [];
      } catch (error) {
        const transport = drivers[thread.transport].traits.fallsBackTo;
        if (!transport || !hasCode(error, "EXECUTABLE_NOT_FOUND") || !settings.current.acp.fallback) throw error;
        const fallback: LaunchOrder = { ...order, thread: { ...thread, transport }, notices: [fallbackWarning] };
        await launcher.launch(fallback).catch((refusal: unknown) => {
          throw hasCode(refusal, "UNSUPPORTED")
            ? new AgentdError(error.code, `${error.message} ${refusal.message}`)
            : refusal;
        });
        return [fallbackWarning, { code: error.code, message: error.message }];
      }
    });
  }
}

function begunAs({ thread, prompt: own }: LaunchOrder, { nativeId, prompt }: Beginning = {}): Partial<LaunchOrder> {
  if (nativeId) return { thread: { ...thread, nativeId }, opening: "resume" };
  if (prompt === undefined) return {};
  return {
    thread: { ...thread, firstPrompt: own && startOf(own.text, 200) },
    prompt: draftPrompt({ ...own, text: prompt }),
  };
}

function optionsOf({
  title,
  yolo,
  model,
  mode,
  profile,
  args,
  restart,
  keepAwake,
  resumeAtLimit,
  budget,
  mcp,
  parent,
}: StartParams): Partial<ThreadRecord> {
  return {
    model,
    mode,
    profile,
    budget,
    parent,
    mcp: mcp || undefined,
    titleIsUsers: title !== undefined || undefined,
    yolo: yolo || undefined,
    args: args?.length ? args : undefined,
    noRestart: restart === false || undefined,
    keepAwake: keepAwake || undefined,
    resumeAtLimit: resumeAtLimit || undefined,
  };
}
