import { AgentdError, type AgentdEvent, type Client } from "@agentd/protocol";
import { argumentList, defineCommand, flag } from "../frame/command.ts";
import { usageError } from "../frame/usage.ts";
import { agentId } from "../frame/values.ts";
import { safe } from "../render/safe.ts";

type Progress = Extract<AgentdEvent, { type: "install.progress" }>;

export const agentInstall = defineCommand({
  name: "agent install",
  summary: "Install or update built-in agents, with their ACP adapters",
  details: "They go into agentd's own folder, by way of your npm. An agent on your PATH still comes first.",
  params: {
    ids: argumentList(agentId, "The agents", { required: false }),
    all: flag("Install every built-in agent"),
  },
  examples: [
    ["agentctl agent install gemini", "Install Gemini CLI"],
    ["agentctl agent install --all", "Install them all"],
  ],
  async run({ ids, all }, cli) {
    if (all === ids.length > 0) throw usageError("Name the agents to install, or give --all.");
    const client = await cli.client();
    const ended: Progress[] = [];
    for await (const progress of installation(client, all ? undefined : ids, cli.env)) {
      const line = `${progress.agent}: ${progress.message}`;
      if (progress.status === "running") cli.note(line);
      else ended.push(progress);
      if (progress.status === "done" && !cli.json) cli.write(safe(line));
    }
    const results = ended.map(({ agent, status, message }) => ({ agent, status, message }));
    const failures = results
      .filter(({ status }) => status === "failed")
      .map(({ agent, message }) => `${agent}: ${message}`);
    if (failures.length > 0) throw new AgentdError("INSTALL_FAILED", failures.join("\n"), { results });
    cli.print(results, () => "");
  },
});

/** Begins an installation and follows it to its end. */
async function* installation(
  client: Client,
  agents: string[] | undefined,
  env: Record<string, string>,
): AsyncGenerator<Progress> {
  const lost = new AbortController();
  client.onDisconnect(() => lost.abort());
  const events = client.events({ signal: lost.signal });
  // The snapshot: from here on no event is missed.
  await events.next();
  const started = await client.request("agent/install", { agents, env });

  let remaining = started.agents.length;
  for await (const event of events) {
    if (event.type !== "install.progress" || event.job !== started.job) continue;
    yield event;
    if (event.status !== "running" && --remaining === 0) return;
  }
  throw new AgentdError("CONNECTION_LOST", "The daemon ended, and the installation with it. Run the command again.");
}
