import { defineCommand, option } from "../frame/command.ts";
import { agentId, directory } from "../frame/values.ts";
import { launch, launchParams } from "../threads/launch.ts";

export const continueThread = defineCommand({
  name: "continue",
  summary: "Resume a directory's latest conversation",
  params: {
    agent: option(agentId, "The latest with this agent", "a"),
    cwd: option(directory, "Default: here", "C"),
    ...launchParams,
  },
  examples: [
    ["agentctl continue", "Pick up where you left off here"],
    ["agentctl continue -a codex -C ~/code/api -d", "Resume Codex's latest conversation there, and leave"],
  ],
  async run(input, cli) {
    await launch(cli, input, (launching) =>
      cli.request("thread/continue", { ...launching, agent: input.agent, cwd: input.cwd ?? cli.cwd }),
    );
  },
});
