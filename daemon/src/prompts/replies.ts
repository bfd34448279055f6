import type { Prompt } from "@agentd/protocol";
import type { Services } from "../services.ts";
import { terminalRunner } from "../terminal/stream.ts";
import { replyIn } from "./terminal-reply.ts";

type Deps = Pick<Services, "threads" | "prompts" | "agents" | "history" | "runs">;

const journalLagMs = 10_000;

/** The agent's final reply to a prompt whose turn has ended: as ACP gave it, or from its history, or off its terminal. */
export async function replyTo(deps: Deps, prompt: Prompt): Promise<string | undefined> {
  const { threads, prompts, agents, history, runs } = deps;
  const thread = threads.get(prompt.thread);
  const stored = prompts.reply(prompt.id);
  if (stored !== undefined || thread.transport !== "terminal") return stored;
  if (agents.find(thread.agent)?.behaviour.history) return history.replyTo(thread, prompt);

  const run = runs.of(thread.key);
  const latest = await terminalRunner(deps, thread.key)
    ?.request("turnText", {})
    .catch(() => undefined);
  if (latest?.text?.turn === prompt.id) return replyIn(latest.text, prompt.text);
  // The next prompt, or the agent's end, has closed that turn, and its text is on the way.
  await run?.until(() => prompts.reply(prompt.id) !== undefined, journalLagMs);
  return prompts.reply(prompt.id);
}
