import type { Prompt, Thread } from "./schema/index.ts";

/** Whether agentd has a process for it, or is about to. */
export function isLive(thread: Pick<Thread, "state" | "external">): boolean {
  return !thread.external && thread.state !== "stopped" && thread.state !== "failed";
}

export function hasEnded(prompt: Pick<Prompt, "state">): boolean {
  return prompt.state !== "queued" && prompt.state !== "delivered";
}
