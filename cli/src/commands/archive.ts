import { argumentList, defineCommand } from "../frame/command.ts";
import { threadRef } from "../frame/values.ts";
import { forEachThread } from "../threads/each.ts";

const params = { refs: argumentList(threadRef, "One or more threads") };

export const archive = defineCommand({
  name: "archive",
  summary: "Stop threads and hide them",
  details: "agentd keeps a copy, so the conversation stays readable and searchable after the agent has pruned it.",
  params,
  examples: [["agentctl archive .", "Put this directory's latest thread away"]],
  run: ({ refs }, cli) => forEachThread(cli, refs, "Archived", (thread) => cli.request("thread/archive", { thread })),
});

export const unarchive = defineCommand({
  name: "unarchive",
  summary: "Show archived threads again",
  params,
  examples: [["agentctl unarchive claude:3f2a", 'Bring back a thread from "agentctl list --archived"']],
  run: ({ refs }, cli) =>
    forEachThread(cli, refs, "Unarchived", (thread) => cli.request("thread/unarchive", { thread })),
});
