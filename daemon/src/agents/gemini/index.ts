import type { BuiltInAgent } from "../behaviour.ts";
import { acp } from "./acp.ts";
import { history } from "./history.ts";

export const gemini: BuiltInAgent = {
  definition: {
    id: "gemini",
    name: "Gemini CLI",
    description: "Google's coding agent",
    commandTemplate: "gemini --session-id {{id}} --prompt-interactive={{prompt}}",
    continueTemplate: "gemini --resume latest",
    resumeTemplate: "gemini --resume {{id}}",
    headlessTemplate: "gemini --prompt={{prompt}}",
    acpCommand: "gemini --acp",
    keyVariable: "GEMINI_API_KEY",
    keyUrl: "https://aistudio.google.com/apikey",
  },
  capabilities: { supportsActivityDetection: true, supportsYolo: true, supportsModel: true, supportsProfile: false },
  overrides: { packages: ["@google/gemini-cli"], history, acp },
};
