import type { Client, Mirror } from "@agentd/protocol";
import type { Editor } from "./editor.ts";

export interface Launch {
  agent: string | undefined;
  env: Record<string, string>;
}

/** The two ends that `agentctl acp` joins, and how it starts threads. */
export interface Bridge extends Launch {
  client: Client;
  mirror: Mirror;
  editor: Editor;
}
