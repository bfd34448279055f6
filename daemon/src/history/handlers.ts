import { AgentdError } from "@agentd/protocol";
import type { Handlers } from "../rpc/handlers.ts";
import type { Services } from "../services.ts";

type HistoryMethod = Extract<keyof Handlers, `conversation/${string}` | `history/${string}`>;

export function historyHandlers(_deps: Pick<Services, "history">): Pick<Handlers, HistoryMethod> {
  const unsupported = (): never => {
    throw new AgentdError("UNSUPPORTED", "This build cannot read conversations.");
  };
  return {
    "conversation/read": unsupported,
    "conversation/subscribe": unsupported,
    "conversation/unsubscribe": unsupported,
    "history/search": unsupported,
    "history/status": unsupported,
  };
}
