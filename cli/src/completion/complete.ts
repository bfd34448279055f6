import type { Cli } from "../frame/cli.ts";
import { type Command, type NamedParameter, parametersOf } from "../frame/command.ts";
import { globalOptions, takeGlobals } from "../frame/globals.ts";
import { findCommand, firstWords, subcommandsOf } from "../frame/lookup.ts";
import type { ValueType } from "../frame/values.ts";
import { oneLine } from "../render/safe.ts";
import { stateWord, titleOf } from "../render/thread.ts";

type Candidate = [word: string, meaning: string];

/** The lines that the shell's script expects, for the last of the words. */
export async function complete(cli: Cli, commands: Command[], line: string[]): Promise<string[]> {
  const typed = line.at(-1) ?? "";
  const { words, host } = takeGlobals(line.slice(0, -1));
  if (words.includes("--") || host === "") return [];
  if (words[0] === "help") words.shift();

  const found = findCommand(commands, words);
  const options = parametersOf({ ...found?.command.params, ...globalOptions }, "option");
  const candidates = commandNames(commands, words);
  const { awaitsValue, argumentCount } = readSoFar(found?.rest ?? [], options);
  if (!awaitsValue && typed.startsWith("-")) {
    candidates.push(...options.map(({ long, help }): Candidate => [`--${long}`, help]));
  } else if (found) {
    const args = parametersOf(found.command.params, "argument");
    const { completion } = (awaitsValue ?? args[argumentCount] ?? args.find(({ many }) => many))?.type ?? {};
    // This machine's threads and files say nothing about another's.
    if (host !== undefined && typeof completion === "string") return [];
    if (completion === "files" || completion === "directories") return [`:${completion}`];
    candidates.push(...(await values(cli, completion, found.command)));
  }
  return candidates.filter(([word]) => word.startsWith(typed)).map((candidate) => candidate.map(oneLine).join("\t"));
}

function commandNames(commands: Command[], [first, second]: string[]): Candidate[] {
  if (first === undefined) {
    return firstWords(commands).map((word) => [word, commands.find(({ name }) => name === word)?.summary ?? ""]);
  }
  if (second !== undefined) return [];
  return subcommandsOf(commands, first).map(({ name, summary }) => [name.slice(first.length + 1), summary]);
}

function readSoFar(
  words: string[],
  options: NamedParameter[],
): { awaitsValue?: NamedParameter; argumentCount: number } {
  let awaitsValue: NamedParameter | undefined;
  let argumentCount = 0;
  for (const word of words) {
    if (awaitsValue) awaitsValue = undefined;
    else if (!/^-./.test(word)) argumentCount++;
    else awaitsValue = options.find(({ long, short, type }) => type && (word === `--${long}` || word === `-${short}`));
  }
  return { awaitsValue, argumentCount };
}

const mostThreads = 200;

async function values(cli: Cli, completion: ValueType<unknown>["completion"], command: Command): Promise<Candidate[]> {
  if (completion === "agents") return (await cli.request("agent/list", {})).agents.map(({ id, name }) => [id, name]);
  if (completion === "threads") {
    const scope = command.name === "unarchive" ? "archived" : "all";
    const { threads } = await cli.request("thread/list", { scope, limit: mostThreads });
    return threads.map((thread) => [thread.key, `${stateWord(thread)}: ${titleOf(thread)}`]);
  }
  return Array.isArray(completion) ? completion.map((choice) => [choice, ""]) : [];
}
