export const setup = {
  id: "claude",
  programs: ["claude", "claude-agent-acp"],
  newConversation: "/clear",
  afterRefusedKey: "waiting:auth",

  tools: {
    shell: (command) => ({ name: "Bash", input: { command, description: "Scripted command" } }),
    question: (question, labels) => ({
      name: "AskUserQuestion",
      input: {
        questions: [
          {
            question,
            header: "Choice",
            multiSelect: false,
            options: labels.map((label) => ({ label, description: `Take ${label}` })),
          },
        ],
      },
    }),
  },

  configure(instance, { url, trusted }) {
    const projects = trusted ? { [instance.project]: { hasTrustDialogAccepted: true } } : {};
    instance.write(
      "home/.claude.json",
      JSON.stringify({ hasCompletedOnboarding: true, hasSeenAutoDefaultNudge: true, projects }),
    );
    const settings = { permissions: { defaultMode: "default" }, skipDangerousModePermissionPrompt: true };
    instance.write("home/.claude/settings.json", JSON.stringify(settings));
    return {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: "made-up-token",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
      DISABLE_AUTOUPDATER: "1",
      // Without it, root cannot skip permissions.
      IS_SANDBOX: "1",
    };
  },
};
