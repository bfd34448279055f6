import { AgentdError, type WaitingFor } from "@agentd/protocol";
import type { Decision } from "../agents/behaviour.ts";
import type { SettingChange } from "../runner/acp/link.ts";
import { shortened } from "./content.ts";
import { findChoice, type Offers } from "./offers.ts";

const withoutMode = "Go on without a mode";

/** Holds the prompts of a thread whose mode could not be set: the agent's default may ask about less. */
export function modeQuestion(runId: string, problem: string, { mode }: Offers): WaitingFor {
  return {
    id: `${runId}-mode`,
    kind: "question",
    summary: `${shortened(problem, 900)} Which mode should the thread run in?`,
    options: mode?.choices.length ? mode.choices.map(({ id }) => id) : [withoutMode],
  };
}

/** Takes a mode's number, id or name. Undefined where the user goes on without one. */
export function readModeAnswer(
  { options = [] }: WaitingFor,
  decision: Decision,
  { mode }: Offers,
): SettingChange | undefined {
  const text = decision.type === "answer" ? decision.text.trim() : "";
  const wanted = (/^\d+$/.test(text) && options[Number(text) - 1]) || text;
  const choice = mode && findChoice(mode, wanted);
  if (choice) return { setting: "mode", value: choice.id, configId: mode.configId };
  if (wanted === withoutMode && options.includes(withoutMode)) return undefined;
  const listed = options.map((label, index) => `${index + 1} (${label})`).join(", ");
  throw new AgentdError("INVALID_PARAMS", `The thread needs a mode. Answer with one of: ${listed}. Or stop it.`);
}
