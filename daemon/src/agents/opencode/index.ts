import type { BuiltInAgent } from "../behaviour.ts";
import { acp } from "./acp.ts";
import { history } from "./history.ts";

export const opencode: BuiltInAgent = {
  definition: {
    id: "opencode",
    name: "OpenCode",
    description: "An open-source coding agent for many model providers",
    commandTemplate: "opencode --prompt={{prompt}}",
    continueTemplate: "opencode --continue",
    resumeTemplate: "opencode --session {{id}}",
    headlessTemplate: "opencode run -- {{prompt}}",
    acpCommand: "opencode acp",
    keyVariable: "OPENCODE_API_KEY",
    keyUrl: "https://opencode.ai/auth",
  },
  capabilities: { supportsActivityDetection: true, supportsYolo: true, supportsModel: true, supportsProfile: true },
  overrides: { packages: ["opencode-ai"], history, acp },
};
