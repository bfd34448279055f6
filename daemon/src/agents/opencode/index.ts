import type { BuiltInAgent } from "../behaviour.ts";
import { keys, pasteAndSubmit } from "../common/keys.ts";
import { acp } from "./acp.ts";
import { checkProfile, command, headlessCommand } from "./commands.ts";
import { answerKeys } from "./dialogs.ts";
import { history } from "./history.ts";
import { inspect, latest } from "./sessions.ts";
import { hasDraft, identify, readState } from "./state.ts";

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
  overrides: {
    command,
    headlessCommand,
    readState,
    knowsWhenReady: () => true,
    hasDraft,
    identify,
    isCommand: (text) => /^\s*([!/]|(exit|quit|:q)\s*$)/.test(text),
    // Enter would complete a file name after an @.
    promptKeys: (text) => pasteAndSubmit(/@\S*$/.test(text) ? `${text} ` : text),
    answerKeys,
    interruptKeys: () => [keys.escape, { pauseMs: 200 }, keys.escape],
    inspect,
    latest,
    checkProfile,
    loginCommand: "opencode auth login",
    locatingVariables: ["XDG_DATA_HOME", "OPENCODE_DB"],
    childMarkers: ["OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT"],
    packages: ["opencode-ai"],
    history,
    acp,
  },
};
