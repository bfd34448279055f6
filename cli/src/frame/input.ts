import { createReadStream } from "node:fs";
import { AgentdError, limits, messageOf } from "@agentd/protocol";
import { safe } from "../render/safe.ts";
import type { Cli } from "./cli.ts";
import { usageError } from "./usage.ts";

/** The text of a file, or of stdin for `-`. */
export async function readInput(file: string): Promise<string> {
  const name = file === "-" ? "Standard input" : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limits.messageBytes) break;
    }
  } catch (error) {
    throw usageError(`${name} cannot be read: ${messageOf(error)}.`);
  }
  if (size > limits.messageBytes) {
    throw new AgentdError("MESSAGE_TOO_LARGE", `${name} holds more than ${limits.messageBytes / 2 ** 20} MiB.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw usageError(`${name} is not UTF-8 text.`);
  }
}

/** Returns if the user agrees. Where nobody can be asked, it refuses and names `--yes`. */
export async function confirm(cli: Cli, question: string): Promise<void> {
  if (!cli.interactive) throw new AgentdError("CONFIRMATION_REQUIRED", `${question} Pass --yes to confirm.`);
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`${safe(question)} [y/N] `);
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!/^y(es)?$/i.test(value.trim())) throw new AgentdError("CONFIRMATION_REQUIRED", "Nothing was changed.");
}
