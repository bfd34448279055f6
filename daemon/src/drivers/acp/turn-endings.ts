import { earlyStops, type TurnOutcome } from "@agentd/protocol";
import { shortened } from "../../agents/acp/content.ts";
import { lacksCredentials } from "../../agents/credentials.ts";
import { type AcpEntry, type AgentError, authRequired } from "../../link/acp.ts";
import type { RunningTurn } from "./memory.ts";

export interface TurnEnding {
  outcome: TurnOutcome;
  error?: string;
  keyWasRejected?: boolean;
}

const stoppedShort = new Map<unknown, string>(Object.entries(earlyStops));

export function readEnding(
  { stopReason, error }: Extract<AcpEntry, { type: "ended" }>,
  turn: Partial<RunningTurn>,
  reply: () => string,
): TurnEnding {
  if (error) return failure(error);
  if (stopReason === "cancelled") {
    const rejection = { code: authRequired, message: "The model's provider rejected the key (401)." };
    return turn.keyWasRejected ? failure(rejection) : { outcome: "cancelled" };
  }
  if (turn.hasFailed) return failure({ message: reply().trim() || "The agent reported a failure." });
  const message = stoppedShort.get(stopReason) ?? turn.errorInLastChunk ?? turnedDown(turn);
  return message === undefined ? { outcome: "finished" } : failure({ message });
}

/** The agents call a turn well done whose prompt a hook has blocked. */
function turnedDown({ unheard }: Partial<RunningTurn>): string | undefined {
  const words = unheard?.remark ? ` It says: ${unheard.remark}` : "";
  return unheard && `The agent ended the turn without a word from its model, as when a hook blocks the prompt.${words}`;
}

/** Each agent has its own way to pass on a 401, and only two use the code that ACP has for it. */
function failure({ code, message }: AgentError): TurnEnding {
  const keyWasRejected = code === authRequired || code === 401 || lacksCredentials(message);
  return { outcome: "failed", error: shortened(message, 4000), keyWasRejected };
}
