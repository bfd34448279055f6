import type { Command } from "./command.ts";
import { didYouMean, usageError } from "./usage.ts";

/** The command that the first words name, and the words after them. The longer name wins. */
export function findCommand(commands: Command[], words: string[]): { command: Command; rest: string[] } | undefined {
  for (const length of [2, 1]) {
    const name = words.slice(0, length).join(" ");
    const command = commands.find((candidate) => candidate.name === name || candidate.aliases?.includes(name));
    if (command) return { command, rest: words.slice(length) };
  }
  return undefined;
}

export function subcommandsOf(commands: Command[], family: string): Command[] {
  return commands.filter(({ name }) => name.startsWith(`${family} `));
}

export function firstWords(commands: Command[]): string[] {
  return [...new Set(commands.map(({ name }) => name.replace(/ .*/, "")))];
}

export function unknownCommand(commands: Command[], [first = "", second = ""]: string[]): Error {
  const family = subcommandsOf(commands, first).map(({ name }) => name);
  if (family.length > 0) {
    const typed = `${first} ${second}`;
    return usageError(`Unknown command "${typed}".${didYouMean(typed, family) || ` There are: ${family.join(", ")}.`}`);
  }
  if (first.startsWith("-")) {
    const suggestion = didYouMean(first, ["--help", "--version", "--json", "--host"]);
    return usageError(`Unknown option "${first}".${suggestion || " A command's options go after its name."}`);
  }
  const parent = commands.find(({ name }) => name.endsWith(` ${first}`));
  const suggestion = parent ? ` Did you mean "${parent.name}"?` : didYouMean(first, firstWords(commands));
  return usageError(`Unknown command "${first}".${suggestion}`);
}
