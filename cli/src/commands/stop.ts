import { argumentList, defineCommand } from "../frame/command.ts";
import { threadRef } from "../frame/values.ts";
import { forEachThread } from "../threads/each.ts";

export const stop = defineCommand({
  name: "stop",
  summary: "End the agent and everything it started",
  details: 'The conversation is kept, and "agentctl resume" goes on with it.',
  params: { refs: argumentList(threadRef, "One or more threads") },
  examples: [["agentctl stop claude:3f2a codex:019a", "Stop two threads"]],
  run: ({ refs }, cli) => forEachThread(cli, refs, "Stopped", (thread) => cli.insist("thread/stop", { thread })),
});
