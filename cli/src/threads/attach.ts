import { AgentdError, type Thread } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";

export async function attachThread(_cli: Cli, thread: Thread): Promise<void> {
  throw new AgentdError("UNSUPPORTED", `${thread.key} is running, but this build cannot attach to it.`);
}
