import type { BuiltInAgent } from "../behaviour.ts";
import { acp } from "./acp.ts";
import { history } from "./history.ts";

export const copilot: BuiltInAgent = {
  definition: {
    id: "copilot",
    name: "GitHub Copilot CLI",
    description: "GitHub's coding agent",
    commandTemplate: "copilot --session-id {{id}} --interactive={{prompt}}",
    continueTemplate: "copilot --continue",
    resumeTemplate: "copilot --resume={{id}}",
    headlessTemplate: "copilot --silent --prompt={{prompt}}",
    acpCommand: "copilot --acp",
    keyVariable: "COPILOT_GITHUB_TOKEN",
    keyUrl: "https://github.com/settings/personal-access-tokens/new",
  },
  capabilities: { supportsActivityDetection: true, supportsYolo: true, supportsModel: true, supportsProfile: true },
  overrides: { packages: ["@github/copilot"], history, acp },
};
