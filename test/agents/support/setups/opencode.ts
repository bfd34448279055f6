export const setup = {
  id: "opencode",
  programs: ["opencode"],
  newConversation: "/new",
  asksForTrust: false,

  tools: {
    shell: (command) => ({ name: "bash", input: { command, description: "Scripted command" } }),
    question: (question, labels) => ({
      name: "question",
      input: {
        questions: [
          { question, header: "Choice", options: labels.map((label) => ({ label, description: `Take ${label}` })) },
        ],
      },
    }),
  },

  configure(instance, { url }) {
    const mock = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${url}/v1`, apiKey: "made-up-key" },
      models: { m1: {}, m2: {} },
    };
    const settings = {
      share: "disabled",
      model: "mock/m1",
      enabled_providers: ["mock"],
      permission: { bash: "ask" },
      provider: { mock },
    };
    instance.write("home/.config/opencode/opencode.json", JSON.stringify(settings));
    return {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      npm_config_offline: "true",
    };
  },
};
