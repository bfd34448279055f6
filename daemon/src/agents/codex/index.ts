import type { BuiltInAgent } from "../behaviour.ts";
import { keys } from "../common/keys.ts";
import { acp } from "./acp.ts";
import { acpDialect } from "./acp-dialect.ts";
import { command, headlessCommand } from "./command.ts";
import { hasDraft, hasKeyboard } from "./composer.ts";
import { completeId, currentModel, idIn, inspect, latest, workingDirectory } from "./conversations.ts";
import { fork } from "./fork.ts";
import { grammar } from "./grammar.ts";
import { history } from "./history.ts";
import { answerKeys, clearDraftKeys, nextForPrompt, promptKeys } from "./keys.ts";
import { withMcpServer } from "./mcp.ts";
import { openCall } from "./open-call.ts";
import { readState } from "./state.ts";
import { watch } from "./watch.ts";

export const codex: BuiltInAgent = {
  definition: {
    id: "codex",
    name: "Codex",
    description: "OpenAI's coding agent",
    commandTemplate: "codex -- {{prompt}}",
    continueTemplate: "codex resume --last",
    resumeTemplate: "codex resume {{id}}",
    headlessTemplate: "codex exec --ephemeral --skip-git-repo-check -- {{prompt}}",
    acpCommand: "codex-acp",
    keyVariable: "CODEX_API_KEY",
    keyUrl: "https://platform.openai.com/api-keys",
    keyCaution:
      'Terminal threads begun with this key record "agentd" as their model provider. To resume one outside agentd, define [model_providers.agentd] in config.toml.',
  },
  capabilities: { supportsActivityDetection: true, supportsYolo: true, supportsModel: true },
  overrides: {
    choosesId: () => false,
    command,
    headlessCommand,
    fork,
    grammar,
    withMcpServer,

    readState,
    knowsWhenReady: () => true,
    hasKeyboard,
    hasDraft,
    openCall,
    idInTitle: idIn,
    completeId,
    workingDirectory,
    currentModel,
    watch,

    promptKeys,
    nextForPrompt,
    dialogTitles: ["Action Required"],
    answerKeys,
    interruptKeys: () => [keys.escape],
    commandVariable: "CODEX_THREAD_ID",
    clearDraftKeys,

    inspect,
    latest,
    loginStatusArgs: ["login", "status"],
    loginCommand: "codex login",

    account: { variables: ["CODEX_API_KEY", "OPENAI_BASE_URL"], options: ["profile"] },
    locatingVariables: ["HOME", "CODEX_HOME", "CODEX_SQLITE_HOME"],
    childMarkers: ["CODEX_CI", "CODEX_SANDBOX*", "CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    packages: ["@openai/codex", "@agentclientprotocol/codex-acp@2.13.0"],
    history,
    acp,
    acpDialect,
  },
};
