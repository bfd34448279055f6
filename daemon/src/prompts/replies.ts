import type { Prompt } from "@agentd/protocol";
import type { Services } from "../services.ts";
import { terminalRunner } from "../terminal/stream.ts";

type Deps = Pick<Services, "threads" | "prompts" | "agents" | "history" | "runs">;

/** The agent's final reply to a prompt whose turn has ended: as ACP gave it, or from its history, or off its terminal. */
export async function replyTo(deps: Deps, prompt: Prompt): Promise<string | undefined> {
  const { threads, prompts, agents, history } = deps;
  const thread = threads.get(prompt.thread);
  const stored = prompts.reply(prompt.id);
  if (stored !== undefined || thread.transport !== "terminal") return stored;
  if (agents.find(thread.agent)?.behaviour.history) return history.replyTo(thread, prompt);

  const shown = await terminalRunner(deps, thread.key)
    ?.request("text", { scrollback: true })
    .catch(() => undefined);
  return printedAfter(prompt.text, shown?.text ?? threads.lastScreen(thread.key, { scrollback: true }) ?? "");
}

/**
 * What stands between the echo of a prompt and the program's next input line, which begins as the echo's
 * did. Without an echo, as for a prompt in the arguments, all that was printed.
 */
export function printedAfter(prompt: string, terminal: string): string {
  const lines = terminal.split("\n");
  const [first = "", ...rest] = prompt.trim().split("\n");
  for (let row = lines.length - 1; row >= 0; row--) {
    const line = lines[row] ?? "";
    const sign = line.endsWith(first) && line.slice(0, -first.length).trimEnd();
    const next = sign ? lines.findIndex((later, index) => index > row && later.startsWith(sign)) : -1;
    if (next >= 0) return lines.slice(row + 1 + rest.length, next).join("\n");
  }
  return terminal;
}
