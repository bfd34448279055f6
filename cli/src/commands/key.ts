import type { KeyStatus } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { argument, defineCommand, flag, optionalArgument } from "../frame/command.ts";
import { confirm, readInput } from "../frame/input.ts";
import { usageError } from "../frame/usage.ts";
import { agentId } from "../frame/values.ts";
import { oneLine } from "../render/safe.ts";
import { style } from "../render/style.ts";
import { alignColumns } from "../render/table.ts";

const protections = { keyRing: "the system key ring", keyFile: "a file that only you can read" };

export const keySet = defineCommand({
  name: "key set",
  summary: "Store an agent's API key",
  details:
    "The key is read from a hidden prompt or from stdin, never from an argument. It replaces the old one, and threads that were blocked on that are restarted.",
  params: { agent: argument(agentId, "The agent") },
  examples: [
    ["agentctl key set claude", "Type or paste a key"],
    ["pass show openai | agentctl key set codex", "Take it from a password manager"],
  ],
  async run({ agent }, cli) {
    // First, so that nobody pastes a key only to learn of a typo or a catch.
    const [status] = (await cli.request("key/list", { agent })).keys;
    if (status?.keyCaution) cli.warn([{ code: "KEY_CAUTION", message: status.keyCaution }]);
    const key = (status && process.stdin.isTTY ? await askForKey(status, cli) : await readInput("-")).trim();
    if (key === "") throw usageError("No key was given, so nothing was changed.");
    const result = await cli.request("key/set", { agent, key });
    const { name, last4 } = result.key;
    cli.warn(result.warnings);
    cli.print({ ...result.key, revived: result.revived, warnings: result.warnings }, () =>
      [
        `Stored the key for ${oneLine(name)}${last4 ? ` (…${oneLine(last4)})` : ""}.`,
        ...result.revived.map((thread) => `Restarted ${oneLine(thread)} with it.`),
      ].join("\n"),
    );
  },
});

export const keyList = defineCommand({
  name: "key list",
  aliases: ["key ls"],
  summary: "Show which agents have a stored key",
  details: "An agent's own login, or a key in your environment, works without one and is not shown here.",
  params: { agent: optionalArgument(agentId, "Only this agent") },
  examples: [["agentctl key list", "See the keys, and where to get one"]],
  async run({ agent }, cli) {
    const { keys, protection, warnings } = await cli.request("key/list", { agent });
    cli.warn(warnings);
    cli.print(keys, () => alignColumns(keys.flatMap(rows)).join("\n"));
    if (!cli.json) cli.note(`\nKeys are encrypted under a master key in ${protections[protection]}.`);
  },
});

export const keyRemove = defineCommand({
  name: "key remove",
  aliases: ["key rm"],
  summary: "Remove an agent's stored key, and stop the threads that use it",
  params: { agent: argument(agentId, "The agent"), yes: flag("Do not ask", "y") },
  examples: [["agentctl key remove claude", "Go back to Claude Code's own login"]],
  async run({ agent, yes }, cli) {
    if (!yes) {
      const { stopped } = await cli.request("key/remove", { agent, dryRun: true });
      const effect = stopped.length > 0 ? `This stops ${stopped.join(", ")}.` : "No live thread uses it.";
      await confirm(cli, `${agent} will need a login or another key. ${effect} Remove the key?`);
    }
    const { stopped } = await cli.request("key/remove", { agent });
    cli.print({ agent, stopped }, () =>
      [`Removed the key for ${oneLine(agent)}.`, ...stopped.map((thread) => `Stopped ${oneLine(thread)}.`)].join("\n"),
    );
  },
});

function rows({ agent, name, description, connected, last4, keyUrl }: KeyStatus): string[][] {
  const status = connected ? style.green(`Connected${last4 ? ` …${oneLine(last4)}` : ""}`) : "Not configured";
  const about = [style.bold(agent), status, oneLine([name, description].filter(Boolean).join(": "))];
  return keyUrl ? [about, ["", "", style.dim(oneLine(keyUrl))]] : [about];
}

async function askForKey({ name, keyUrl }: KeyStatus, cli: Cli): Promise<string> {
  if (keyUrl) cli.note(`Get a key at ${keyUrl}`);
  const { createInterface } = await import("node:readline");
  // With no output stream, readline edits the line without showing it.
  const lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  lines.on("SIGINT", () => process.stderr.write("\n", () => process.kill(process.pid, "SIGINT")));
  process.stderr.write(`Key for ${oneLine(name)} (hidden): `);
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stderr.write("\n");
  return value;
}
