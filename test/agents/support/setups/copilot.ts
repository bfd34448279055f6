import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../../support/instance.ts";

/** Copilot unpacks 235 MB of itself at its first start, so the tests share one copy. */
const unpacked = join(root, "test/agents/node_modules/.cache/copilot");

export const setup = {
  id: "copilot",
  programs: ["copilot"],
  newConversation: "/clear",

  tools: {
    shell: (command) => ({ name: "bash", input: { command, description: "Scripted command" } }),
    question: (message, labels) => ({
      name: "ask_user",
      input: {
        message,
        requestedSchema: { properties: { choice: { type: "string", title: "Choice", enum: labels } } },
      },
    }),
  },

  configure(instance, { url, trusted }) {
    mkdirSync(unpacked, { recursive: true });
    instance.write("home/.copilot/config.json", JSON.stringify({ trustedFolders: trusted ? [instance.dir] : [] }));
    return {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_CACHE_HOME: unpacked,
      COPILOT_MODEL: "gpt-4.1",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: "made-up-key",
    };
  },
};
