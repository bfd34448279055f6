import { AgentdError } from "@agentd/protocol";
import type { RegisteredAgent } from "../../agents/behaviour.ts";
import type { LaunchRequest } from "../../agents/launch.ts";
import type { Env } from "../../base/env.ts";
import { isDirectory } from "../../base/user-files.ts";
import type { Drivers } from "../../runs/driver.ts";
import type { ThreadQueries } from "../../store/thread-queries.ts";
import type { ThreadRecord } from "../../store/thread-record.ts";
import { isBlank } from "../capabilities.ts";

/** `rerun` runs the first command again, prompt and all. */
export type Opening = LaunchRequest["opening"] | "rerun";

export interface Leeway {
  /** Take the agent's latest conversation in the directory, where that can only be this one. */
  mayContinue?: boolean;
  mayRerun?: boolean;
  /** The process that has the conversation open is the thread's own. */
  stillRunning?: boolean;
}

/** How to get the same conversation back. Throws where there is no way, so that none begins blank. */
export async function planLaunch(
  { threads, drivers }: { threads: ThreadQueries; drivers: Drivers },
  thread: ThreadRecord,
  agent: RegisteredAgent,
  env: Env,
  leeway: Leeway = {},
): Promise<Opening> {
  const { key, cwd, nativeId } = thread;
  const { name } = agent.definition;
  const refusal = (why: string): AgentdError =>
    new AgentdError("THREAD_NOT_RESUMABLE", `${key} cannot be resumed: ${why}. "agentctl new" starts a fresh thread.`);
  const { resumesById, continuesBlindly: continues } = drivers[thread.transport].abilities(agent);
  // Otherwise the directory would not help.
  const mayOpen = isBlank(thread) || (nativeId && resumesById) || leeway.mayContinue || leeway.mayRerun;
  if (mayOpen && !(await isDirectory(cwd))) {
    throw new AgentdError(
      "THREAD_NOT_RESUMABLE",
      `${key} cannot be resumed: its directory ${cwd} no longer exists. Create it again, or name another with "agentctl resume -C".`,
    );
  }

  const { exists, liveElsewhere } = nativeId ? await agent.behaviour.inspect(nativeId, { cwd, env }) : {};
  const holder = liveElsewhere ?? (thread.external ? "another terminal" : undefined);
  if (holder && !leeway.stillRunning) {
    throw new AgentdError(
      "THREAD_LIVE_ELSEWHERE",
      `${key} is running outside agentd, in ${holder}. End it there first.`,
    );
  }
  if (isBlank(thread) && !exists) return "new";
  if (nativeId && resumesById) {
    if (exists === false) throw refusal(`${name} no longer has its conversation`);
    return "resume";
  }

  const shared = threads.hasNeighbour(thread);
  if (leeway.mayContinue && continues && !shared) return "continue";
  if (leeway.mayRerun && !agent.isBuiltIn) return "rerun";

  const hint = agent.isBuiltIn ? "" : " (its commandTemplate needs {{id}} for that)";
  if (resumesById) throw refusal(`${name} never gave the id of its conversation${hint}`);
  if (!continues) throw refusal(`${name} has no resume or continue template`);
  throw refusal(
    shared
      ? `${name} has no resume template, and continuing could pick up another of its threads in ${cwd}`
      : `${name} has no resume template, though "agentctl continue -a ${thread.agent}" takes up its latest conversation`,
  );
}
