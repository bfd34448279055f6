import { execFileSync } from "node:child_process";

export const setup = {
  id: "codex",
  programs: ["codex", "codex-acp"],
  newConversation: "/new",

  tools: {
    shell: (cmd) => ({
      name: "exec_command",
      input: { cmd, sandbox_permissions: "require_escalated", justification: "Scripted command" },
    }),
    // With no one to ask, Codex refuses a command that asks for more than its sandbox allows.
    yoloShell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    question: (question, labels) => ({
      name: "request_user_input",
      input: {
        questions: [
          {
            id: "choice",
            header: "Choice",
            question,
            options: labels.map((label) => ({ label, description: `Take ${label}` })),
          },
        ],
      },
    }),
  },

  configure(instance, { url, trusted }) {
    // Codex asks about trust only in a repository.
    if (!trusted) execFileSync("git", ["init", "-q"], { cwd: instance.project, env: instance.env });
    instance.write(
      "home/.codex/config.toml",
      `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, daemon_updates = false, default_mode_request_user_input = true }

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

${trusted ? `[projects."${instance.project}"]\ntrust_level = "trusted"` : ""}
`,
    );
    return { MOCK_KEY: "made-up-key" };
  },
};
