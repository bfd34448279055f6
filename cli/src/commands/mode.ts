import { AgentdError, type Choice } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { argument, defineCommand, optionalArgument } from "../frame/command.ts";
import { text, threadRef } from "../frame/values.ts";
import { oneLine } from "../render/safe.ts";
import { style } from "../render/style.ts";
import { alignColumns, fitTerminal } from "../render/table.ts";

const ref = argument(threadRef, "A thread that runs over ACP");

export const mode = defineCommand({
  name: "mode",
  summary: "List or set a thread's modes",
  params: { ref, mode: optionalArgument(text("MODE"), "The mode to set, also for later launches") },
  examples: [
    ["agentctl mode .", "See what the agent offers"],
    ["agentctl mode . plan", "Set one"],
  ],
  async run({ ref, mode }, cli) {
    const { key } = await cli.thread(ref);
    if (mode === undefined) return listChoices(cli, key, "mode");
    const { thread } = await cli.request("thread/setMode", { thread: key, mode });
    cli.print(thread, () => `The mode is now ${oneLine(thread.mode ?? mode)}.`);
  },
});

export const model = defineCommand({
  name: "model",
  summary: "List or set a thread's models",
  params: { ref, model: optionalArgument(text("MODEL"), "The model to set, also for later launches") },
  examples: [
    ["agentctl model .", "See what the agent offers"],
    ["agentctl model . haiku", "Set one"],
  ],
  async run({ ref, model }, cli) {
    const { key } = await cli.thread(ref);
    if (model === undefined) return listChoices(cli, key, "model");
    const { thread } = await cli.request("thread/setModel", { thread: key, model });
    cli.print(thread, () => `The model is now ${oneLine(thread.model ?? model)}.`);
  },
});

async function listChoices(cli: Cli, key: string, kind: "mode" | "model"): Promise<void> {
  const options = await cli.request("thread/options", { thread: key });
  const choices = options[`${kind}s`].map((choice) => ({ ...choice, current: choice.id === options[kind] }));
  if (choices.length === 0)
    throw new AgentdError("UNSUPPORTED", `The agent of ${key} offers no ${kind}s to choose from.`);
  cli.print(choices, () => alignColumns(choices.map(renderChoice)).map(fitTerminal).join("\n"));
}

function renderChoice({ id, name, description = "", current }: Choice & { current: boolean }): string[] {
  return [
    current ? style.green(`* ${oneLine(id)}`) : `  ${oneLine(id)}`,
    oneLine(name),
    style.dim(oneLine(description)),
  ];
}
