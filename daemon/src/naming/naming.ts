import { setMaxListeners } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { AgentdError, hasCode, messageOf, type Warning } from "@agentd/protocol";
import pLimit from "p-limit";
import type { Env, RegisteredAgent } from "../agents/behaviour.ts";
import { timestampBranch, unusedBranch } from "../git/branch-names.ts";
import { Git } from "../git/git.ts";
import type { Services } from "../services.ts";
import { runHeadless } from "./headless.ts";
import { type Names, question, readAnswer } from "./question.ts";
import { provisionalTitle } from "./titles.ts";

export { provisionalTitle };

export interface NamingRequest {
  agent: RegisteredAgent;
  prompt: string;
  cwd: string;
  /** The caller's, without any agent's own variables or key: the question may go to another agent. */
  env: Env;
  wantsTitle: boolean;
  wantsBranch: boolean;
}

export interface Named extends Names {
  /** Why these are the fallback names. */
  warning?: Warning;
}

/** Each run is a whole agent, with hundreds of megabytes. */
const concurrentRuns = 2;
const mostWaiting = 50;
const rememberedBranches = 200;

/** Gives threads titles and branch names, by asking an agent headlessly. */
export class Naming {
  private readonly limit = pLimit(concurrentRuns);
  private readonly closing = new AbortController();
  private readonly runs = new Set<Promise<unknown>>();
  /** Names that were handed out, and that git may not know yet. */
  private promised: string[] = [];

  constructor(private readonly deps: Pick<Services, "log" | "settings" | "agents" | "environments" | "keys">) {
    setMaxListeners(0, this.closing.signal);
  }

  /** `warnings` are known at once. `names` never rejects, and has all that was wanted, if only as a fallback. */
  begin(request: NamingRequest): { warnings: Warning[]; names: Promise<Named> } {
    const { enabled, agent: id } = this.deps.settings.current.metadata;
    if (!enabled || !(request.wantsTitle || request.wantsBranch)) return { warnings: [], names: this.name(request) };

    const agent = id === undefined ? request.agent : this.deps.agents.find(id);
    if (agent?.capabilities.supportsHeadlessMode) return { warnings: [], names: this.name(request, agent) };
    const cause = agent ? `${agent.definition.name} has no headless template` : `metadata.agent "${id}" is no agent`;
    const message = `${cause}, so the thread is named after its prompt.`;
    return { warnings: [{ code: "HEADLESS_MODE_UNAVAILABLE", message }], names: this.name(request) };
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.runs);
  }

  private async name(request: NamingRequest, agent?: RegisteredAgent): Promise<Named> {
    const { prompt, cwd, env, wantsTitle, wantsBranch } = request;
    const branches = wantsBranch ? await new Git(cwd, env).branches().catch(() => []) : [];
    let answer: Named = {};
    try {
      if (agent) answer = await this.ask(agent, request, branches);
    } catch (error) {
      const code = hasCode(error, "AUTH_REQUIRED") ? error.code : "METADATA_FAILED";
      const message = `The thread is named after its prompt. ${this.deps.keys.redact(messageOf(error))}`;
      answer = { warning: { code, message } };
      this.deps.log.warn({ code }, message);
    }
    return {
      title: wantsTitle ? (answer.title ?? provisionalTitle(prompt)) : undefined,
      branch: wantsBranch ? this.promise(answer.branch ?? timestampBranch(), branches) : undefined,
      warning: answer.warning,
    };
  }

  private async ask(agent: RegisteredAgent, request: NamingRequest, branches: string[]): Promise<Names> {
    const { model, timeoutMs } = this.deps.settings.current.metadata;
    const env = this.deps.environments.forAgent(agent, request.env);
    const prompt = question(request.prompt, branches);
    // Someone is waiting for a branch name, so its time in the queue counts too.
    const patience = request.wantsBranch ? timeoutMs : undefined;
    const { stdout, stderr, failure } = await this.inTurn(patience, (waitedMs) =>
      runHeadless({ agent, prompt, model, env, timeoutMs: timeoutMs - waitedMs, signal: this.closing.signal }),
    );
    const names = readAnswer(this.deps.keys.redact(stdout));
    const isComplete = (names?.title || !request.wantsTitle) && (names?.branch || !request.wantsBranch);
    if (names && isComplete && !failure) return names;
    const said = this.deps.keys.redact(stripVTControlCharacters((failure && stderr.trim()) || stdout));
    const detail = said
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim()
      .slice(-200);
    const what = failure ?? "gave no usable answer";
    throw new AgentdError(
      "AGENT_FAILED",
      `Asked for a name, ${agent.definition.name} ${what}${detail ? `: ${detail}` : "."}`,
    );
  }

  /** Runs the work once there is room. With `patienceMs` it gives up waiting then, and tells the work how long it waited. */
  private inTurn<T>(patienceMs: number | undefined, work: (waitedMs: number) => Promise<T>): Promise<T> {
    const busy = new AgentdError("LIMIT_REACHED", "Too many other threads are being named.");
    if (this.limit.pendingCount >= mostWaiting) return Promise.reject(busy);
    const queuedAt = Date.now();
    return new Promise((resolve, reject) => {
      const timer = patienceMs === undefined ? undefined : setTimeout(() => reject(busy), patienceMs);
      const run = this.limit(() => {
        clearTimeout(timer);
        const waitedMs = timer ? Math.floor((Date.now() - queuedAt) / 100) * 100 : 0;
        if (waitedMs >= (patienceMs ?? Number.POSITIVE_INFINITY)) throw busy;
        this.closing.signal.throwIfAborted();
        return work(waitedMs);
      });
      this.runs.add(run);
      run.then(resolve, reject).finally(() => this.runs.delete(run));
    });
  }

  private promise(wanted: string, branches: string[]): string {
    const branch = unusedBranch(wanted, [...branches, ...this.promised]);
    this.promised = [branch, ...this.promised].slice(0, rememberedBranches);
    return branch;
  }
}
