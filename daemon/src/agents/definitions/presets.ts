import { type AgentDefinition, AgentdError } from "@agentd/protocol";
import { suggest } from "../../config/shape.ts";
import { idOf } from "./validation.ts";

/** A starting point for `agent add NAME`. Once added, it is the user's own definition. */
export interface Preset extends AgentDefinition {
  /** What would surprise someone who has not read the agent's manual. */
  caution?: string;
}

export const presets: Preset[] = [
  {
    id: "aider",
    name: "Aider",
    description: "AI pair programming in the terminal",
    commandTemplate: "aider --yes -m {{prompt}}",
    continueTemplate: "aider --yes --restore-chat-history",
    headlessTemplate: "aider --yes -m {{prompt}} --exit",
    activityPatterns: { askingPatterns: ["> ", "multi> "] },
    caution:
      "With --yes, Aider agrees to its own questions. With -m it exits after one reply; continue opens its chat.",
  },
  {
    id: "cline",
    name: "Cline",
    description: "Cline's command-line agent",
    commandTemplate: "cline {{prompt}}",
    continueTemplate: "cline task open",
    caution: `If your Cline wants an id for "task open", run: agentctl agent edit cline --continue 'cline --continue'`,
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
    caution: "With -p, cn exits after one reply, and leaves out the tools that would need your approval.",
  },
];

export function findPreset(name: string): Preset | undefined {
  return presets.find(({ id }) => id === idOf({ name }));
}

export function getPreset(name: string): Preset {
  const preset = findPreset(name);
  if (preset) return preset;
  const ids = presets.map(({ id }) => id);
  throw new AgentdError(
    "AGENT_INVALID",
    `Command template is required, since "${name}" is not a preset. Give one with --command, or name a preset. ${suggest(name, ids)}`,
  );
}
