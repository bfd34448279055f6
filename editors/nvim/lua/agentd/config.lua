return {
  --- Starts the daemon, and runs in a thread's tab.
  agentctl = "agentctl",
  --- What happens when a thread needs the user: "prompt", "notify" or false.
  ask = "prompt",
  tree_width = 44,
  --- By agent id. `default` stands for every other agent.
  icons = { claude = "✳", codex = "◎", gemini = "✦", copilot = "◈", opencode = "▣", shell = "❯", default = "◇" },
}
