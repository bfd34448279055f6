import type { AgentDefinition } from "@agentd/protocol";
import type { BuiltInAgent, Env } from "../behaviour.ts";
import { keys } from "../common/keys.ts";
import { readReports } from "../common/reports.ts";
import type { Reading, Signals } from "../signals.ts";

export const shell: BuiltInAgent = {
  definition: {
    id: "shell",
    name: "Shell",
    description: "Your own shell. A prompt is a command line.",
    commandTemplate: '"$SHELL" -c {{prompt}}',
    restart: "never",
  },
  capabilities: { supportsActivityDetection: true },
  overrides: {
    executable: program,
    command: ({ definition, env, args }) => ({ file: program(definition, env), args }),
    readState,
    knowsWhenReady: () => true,
    hasDraft,
    isCommand: () => false,
    interruptKeys: () => [keys.ctrlC],
  },
};

function program(definition: AgentDefinition, env: Env): string {
  return definition.executable ?? (env.SHELL || "sh");
}

/** Keys may have gone to a pager or an editor, so they are no draft if the cursor is right after the prompt. */
function hasDraft({ draftLength, screen }: Signals): boolean {
  if (draftLength === 0 || !screen) return draftLength > 0;
  const line = screen.lines[screen.cursor.row] ?? "";
  return !(screen.cursor.column === line.length + 1 && /^[^$#%❯]*[$#%❯]$/.test(line));
}

function readState(signals: Signals): Reading | undefined {
  const { screen, quiet, previous } = signals;
  if (screen?.childInForeground) {
    return { ...(readReports(signals) ?? { activity: "working", source: "process" }), memo: previous?.memo };
  }
  // A line editor takes pastes only at its prompt, so not while a builtin such as `read` asks something.
  const hasLineEditor = previous?.memo === true || screen?.bracketedPaste === true;
  if (screen && quiet && screen.bracketedPaste === hasLineEditor)
    return { activity: "idle", source: "process", memo: hasLineEditor };
  const activity = (previous?.activity ?? "starting") === "starting" ? "starting" : "working";
  return { activity, source: "output", memo: previous?.memo };
}
