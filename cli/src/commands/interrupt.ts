import { argumentList, defineCommand } from "../frame/command.ts";
import { threadRef } from "../frame/values.ts";
import { forEachThread } from "../threads/each.ts";

export const interrupt = defineCommand({
  name: "interrupt",
  summary: "End the running turn and keep the thread",
  details: 'Queued prompts are delivered next; "agentctl queue clear" first drops them.',
  params: { refs: argumentList(threadRef, "One or more threads") },
  examples: [["agentctl interrupt .", "Stop the agent from going further"]],
  run: ({ refs }, cli) =>
    forEachThread(cli, refs, "Interrupted", (thread) => cli.request("thread/interrupt", { thread })),
});
