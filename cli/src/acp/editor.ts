import type { AgentConnection, AgentContext, ClientCapabilities, SessionUpdate } from "@agentclientprotocol/sdk";

/** The ACP client at the other end of stdio. */
export class Editor {
  capabilities: ClientCapabilities = {};

  constructor(private readonly connection: AgentConnection) {}

  get rpc(): AgentContext {
    return this.connection.client;
  }

  get gone(): boolean {
    return this.connection.signal.aborted;
  }

  /** Resolves once it is written, so that a slow editor slows its own stream. */
  async update(sessionId: string, update: SessionUpdate): Promise<void> {
    try {
      await this.rpc.notify("session/update", { sessionId, update });
    } catch (error) {
      if (!this.gone) throw error;
    }
  }

  /** A remark of agentd's own. Where the editor has no place for one, it is set off within the reply. */
  notice(text: string, severity: "info" | "warning" | "error"): SessionUpdate {
    return this.capabilities.session?.notices
      ? { sessionUpdate: "notice", severity, title: text }
      : {
          sessionUpdate: "agent_message_chunk",
          content: { type: "text", text: `\n\n> ${text.replaceAll("\n", "\n> ")}\n\n` },
        };
  }
}
