/**
 * What the ACP tests need to know of each agent: a mode in which it asks before a command (if not its default),
 * another mode than its default, and the tool call that writes a new file.
 */
export const acpFacts = {
  claude: {
    otherMode: "acceptEdits",
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
  },
  codex: {
    askingMode: "read-only",
    otherMode: "read-only",
    write: (path, content) => ({
      name: "exec_command",
      input: { cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEND` },
    }),
  },
  gemini: {
    otherMode: "autoEdit",
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
  },
  copilot: {
    otherMode: "plan",
    write: (path, file_text) => ({ name: "create", input: { path, file_text } }),
  },
  opencode: {
    otherMode: "plan",
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
  },
};
