export const setup = {
  id: "gemini",
  programs: ["gemini"],
  newConversation: "/clear",

  tools: {
    shell: (command) => ({ name: "run_shell_command", input: { command, description: "Scripted command" } }),
    question: (question, labels) => ({
      name: "ask_user",
      input: {
        questions: [
          {
            question,
            header: "Choice",
            type: "choice",
            options: labels.map((label) => ({ label, description: `Take ${label}` })),
          },
        ],
      },
    }),
  },

  configure(instance, { url, trusted }) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    };
    instance.write("home/.gemini/settings.json", JSON.stringify(settings));
    if (trusted) instance.write("home/.gemini/trustedFolders.json", JSON.stringify({ [instance.dir]: "TRUST_FOLDER" }));
    return {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: "made-up-key",
      // Without a model, Gemini first asks one to choose, and retries that for 15 s.
      GEMINI_MODEL: "gemini-2.5-flash",
      // Keeps it away from the machine's key ring.
      GEMINI_FORCE_FILE_STORAGE: "true",
    };
  },
};
