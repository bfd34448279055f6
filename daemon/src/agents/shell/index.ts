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
    isCommand: () => false,
    interruptKeys: () => [keys.ctrlC],
  },
};

function program(definition: AgentDefinition, env: Env): string {
  return definition.executable ?? (env.SHELL || "sh");
}

function readState(signals: Signals): Reading | undefined {
  const { screen, quiet, previous } = signals;
  if (screen?.childInForeground) return readReports(signals) ?? { activity: "working", source: "process" };
  if (screen && quiet) return { activity: "idle", source: "process" };
  return { activity: (previous?.activity ?? "starting") === "starting" ? "starting" : "working", source: "output" };
}
