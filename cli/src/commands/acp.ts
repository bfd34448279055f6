import { defineCommand, option } from "../frame/command.ts";
import { agentId } from "../frame/values.ts";

export const acp = defineCommand({
  name: "acp",
  summary: "Serve threads to an editor over the Agent Client Protocol",
  details:
    "An editor runs this as its agent and talks to it on stdin and stdout. Closing the editor stops no thread, also in mid-turn.",
  params: { agent: option(agentId, "The agent of new threads, and the only one whose threads are listed", "a") },
  examples: [["agentctl acp -a claude", "The command to give Zed, a JetBrains IDE or another ACP editor"]],
  async run({ agent }, cli) {
    const { serveAcp } = await import("../acp/server.ts");
    await serveAcp(await cli.client(), { agent, env: cli.env });
  },
});
