import { style } from "../render/style.ts";
import { wrap } from "../render/width.ts";
import { type Command, type CommandGroup, type NamedParameter, parametersOf } from "./command.ts";
import { globalOptions } from "./globals.ts";
import { firstWords, subcommandsOf } from "./lookup.ts";

type Entry = [term: string, meaning: string];

export function overview(groups: CommandGroup[]): string {
  const lists = groups.map(({ title, commands }) => ({
    title,
    entries: firstWords(commands).map((word): Entry => {
      const family = subcommandsOf(commands, word).map(({ name }) => name.slice(word.length + 1));
      return [word, commands.find(({ name }) => name === word)?.summary ?? family.join(", ")];
    }),
  }));
  const indent = Math.max(...lists.flatMap(({ entries }) => entries.map(([term]) => term.length)));
  return paragraphs(
    "agentctl starts coding agents, keeps them running and lets you come back to them.",
    `${style.bold("Usage:")} agentctl COMMAND [OPTIONS]`,
    ...lists.map(({ title, entries }) => section(title, entries, indent)),
    section("Options", [
      ...parametersOf(globalOptions, "option").map(optionEntry),
      ["    --version", "Show the version"],
    ]),
    `Begin with ${style.cyan("agentctl new")}. ${style.cyan("agentctl COMMAND --help")} has options and examples.`,
  );
}

export function familyHelp(family: string, commands: Command[]): string {
  return paragraphs(
    `${style.bold("Usage:")} agentctl ${family} COMMAND [OPTIONS]`,
    subcommands(commands),
    examples(commands.flatMap((command) => command.examples.slice(0, 1))),
  );
}

export function commandHelp(command: Command, family: Command[]): string {
  const { params, aliases } = command;
  const args = [...parametersOf(params, "argument"), ...parametersOf(params, "passthrough")];
  return paragraphs(
    `${command.summary}.`,
    `${style.bold("Usage:")} agentctl ${synopsis(command)}${aliases ? `\n${style.bold("Also:")}  ${aliases.join(", ")}` : ""}`,
    wrap(command.details ?? "", pageWidth()).join("\n"),
    section(
      "Arguments",
      args.map(({ type, help }) => [type?.placeholder ?? "", help]),
    ),
    section("Options", parametersOf({ ...params, ...globalOptions }, "option").map(optionEntry)),
    subcommands(family),
    examples(command.examples),
  );
}

function synopsis({ name, params }: Command): string {
  const args = parametersOf(params, "argument").map(({ type, many, required }) => {
    const word = `${type?.placeholder}${many ? "..." : ""}`;
    return required ? word : `[${word}]`;
  });
  const rest = parametersOf(params, "passthrough").map(({ type }) => `[-- ${type?.placeholder}...]`);
  return [name, ...args, "[OPTIONS]", ...rest].join(" ");
}

function optionEntry({ short, long, type, help }: NamedParameter): Entry {
  return [`${short ? `-${short},` : "   "} --${long}${type ? ` ${type.placeholder}` : ""}`, help];
}

function subcommands(commands: Command[]): string {
  return section(
    "Commands",
    commands.map(({ name, summary }) => [name, summary]),
  );
}

function examples(entries: Entry[]): string {
  const lines = entries.map(([commandLine, meaning]) => `  ${style.dim(`# ${meaning}`)}\n  ${commandLine}`);
  return `${style.bold("Examples:")}\n${lines.join("\n")}`;
}

function section(title: string, entries: Entry[], indent = Math.max(...entries.map(([term]) => term.length))): string {
  if (entries.length === 0) return "";
  const lines = entries.map(([term, meaning]) => {
    const wrapped = wrap(meaning, Math.max(20, pageWidth() - indent - 4)).join(`\n${" ".repeat(indent + 4)}`);
    return `  ${style.cyan(term.padEnd(indent))}  ${wrapped}`;
  });
  return `${style.bold(`${title}:`)}\n${lines.join("\n")}`;
}

function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function pageWidth(): number {
  return Math.min(process.stdout.columns || 100, 100);
}
