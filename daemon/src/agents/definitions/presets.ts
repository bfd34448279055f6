import { type AgentDefinition, AgentdError } from "@agentd/protocol";
import { suggest } from "../../config/shape.ts";
import { idOf } from "./validation.ts";

/** Starting points for `agent add NAME`. Once added, they are the user's own definitions. */
export const presets: AgentDefinition[] = [
  {
    id: "aider",
    name: "Aider",
    description: "AI pair programming in the terminal",
    commandTemplate: "aider --yes -m {{prompt}}",
    continueTemplate: "aider --yes --restore-chat-history",
    headlessTemplate: "aider --yes -m {{prompt}} --exit",
    activityPatterns: { askingPatterns: ["> ", "multi> "] },
  },
  {
    id: "cline",
    name: "Cline",
    description: "Cline's command-line agent",
    commandTemplate: "cline {{prompt}}",
    continueTemplate: "cline task open",
  },
  {
    id: "openhands",
    name: "OpenHands",
    description: "The OpenHands command-line agent",
    commandTemplate: "openhands -t {{prompt}}",
  },
  {
    id: "continue-dev",
    name: "Continue.dev",
    description: "Continue's command-line agent",
    commandTemplate: "cn -p {{prompt}}",
  },
];

export function findPreset(name: string): AgentDefinition | undefined {
  return presets.find(({ id }) => id === idOf({ name }));
}

export function getPreset(name: string): AgentDefinition {
  const preset = findPreset(name);
  if (preset) return preset;
  const ids = presets.map(({ id }) => id);
  throw new AgentdError("AGENT_NOT_FOUND", `There is no preset "${name}". ${suggest(name, ids)}`);
}
