import type { StopReason } from "@agentclientprotocol/sdk";
import type { TurnOutcome } from "@agentd/protocol";
import type { RegisteredAgent } from "../agents/behaviour.ts";
import { type AcpEntry, type AgentError, authRequired } from "../runner/acp/link.ts";
import { shortened } from "./content.ts";
import type { RunningTurn } from "./memory.ts";

export interface TurnEnding {
  outcome: TurnOutcome;
  error?: string;
  keyWasRejected?: boolean;
}

const stoppedShort = new Map<unknown, string>([
  ["max_tokens", "The reply reached the model's token limit."],
  ["max_turn_requests", "The turn reached the agent's limit of model requests."],
  ["refusal", "The model refused to go on."],
] satisfies [StopReason, string][]);

const signsOfRejectedKey = [
  // OpenCode passes on only the provider's words, so any 401 counts that is not a place in a file or an amount.
  /(?<!\.\w+:|line |\d[.,])\b401\b(?![.,]\d| ?(ms|s|seconds|tokens|bytes)\b)/i,
  /unauthori[sz]ed|authentication[ _](failed|required|error)/i,
  /(invalid|incorrect).{0,12}api.?key|api.?key.{0,12}(not valid|invalid)/i,
];

export function readEnding(
  { stopReason, error }: Extract<AcpEntry, { type: "ended" }>,
  turn: Partial<RunningTurn>,
  reply: string,
): TurnEnding {
  if (error) return failure(error);
  if (stopReason === "cancelled") {
    const rejection = { code: authRequired, message: "The model's provider rejected the key (401)." };
    return turn.keyWasRejected ? failure(rejection) : { outcome: "cancelled" };
  }
  if (turn.hasFailed) return failure({ message: reply.trim() || "The agent reported a failure." });
  const message = stoppedShort.get(stopReason) ?? turn.errorInLastChunk;
  return message === undefined ? { outcome: "finished" } : failure({ message });
}

/** Each agent has its own way to pass on a 401, and only two use the code that ACP has for it. */
function failure({ code, message }: AgentError): TurnEnding {
  const keyWasRejected = code === authRequired || code === 401 || signsOfRejectedKey.some((sign) => sign.test(message));
  return { outcome: "failed", error: shortened(message, 4000), keyWasRejected };
}

/** How the user gives an agent credentials. */
export function credentialsAdvice({ definition, behaviour }: RegisteredAgent, verb: "set" | "update"): string {
  const ways = [
    definition.keyVariable && `${verb} your key with "agentctl key set ${definition.id}"`,
    behaviour.loginCommand && `log in with "${behaviour.loginCommand}"`,
  ].filter(Boolean);
  return ways.length > 0 ? ways.join(", or ") : `log in to the agent, or ${verb} your key where it keeps it`;
}
