import { hasCode, type Result } from "@agentd/protocol";
import type { AgentRegistry } from "../../../agents/registry.ts";
import { terminalRunner } from "../../../drivers/terminal/runner.ts";
import type { Runs } from "../../../runs/runs.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { History } from "../history.ts";
import { screenItem } from "./screen.ts";
import type { Page } from "./timeline.ts";

export interface ReadDeps {
  threads: ThreadStore;
  runs: Runs;
  agents: AgentRegistry;
  history: History;
}

/** Brings a thread's transcript up to date, and gives its terminal's text where there is no transcript to be had. */
export async function prepareToRead(deps: ReadDeps, thread: ThreadRecord): Promise<string | undefined> {
  const { agents, history, threads } = deps;
  await history.refresh(thread);
  if (thread.transport !== "terminal") return threads.earlierText(thread.key) || undefined;
  if (history.timeline(thread).transcript) return undefined;
  const runner = terminalRunner(deps.runs, thread.key);
  // A running agent writes its transcript with the first prompt.
  if (runner && agents.find(thread.agent)?.behaviour.history) return undefined;
  try {
    if (runner) return threads.afterEarlierText(thread.key, (await runner.request("text", { scrollback: true })).text);
  } catch (error) {
    if (!hasCode(error, "CONNECTION_LOST")) throw error;
  }
  return threads.lastScreen(thread.key, { scrollback: true });
}

export function withScreen(page: Page, screen: string | undefined): Result<"conversation/read"> {
  if (screen === undefined) return { ...page, source: "conversation" };
  return {
    ...page,
    items: [...page.items, screenItem(screen)],
    source: page.items.length === 0 ? "screen" : "conversation",
  };
}
