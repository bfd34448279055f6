import { parseArgs } from "node:util";
import { hasCode } from "@agentd/protocol";
import { type Command, type Input, type NamedParameter, type Parameters, parametersOf } from "./command.ts";
import { globalOptions } from "./globals.ts";
import { didYouMean, usageError } from "./usage.ts";

/** No real argument holds a NUL, so one in front hides a word's leading dash from parseArgs. */
const mask = "\0";
/** A dash and then a space before any `=` is prose, such as a prompt that begins with a list. */
const dashedProse = /^-[^=]*\s/;

export function parseInput({ params }: Command, words: string[]): Input<Parameters> {
  const options = parametersOf(params, "option");
  const [passthrough] = parametersOf(params, "passthrough");
  const given = new Map<string, string[]>(Object.keys(params).map((name) => [name, []]));
  let positionals: string[] = [];
  const args = positionals;

  for (const token of tokenize(words, options)) {
    if (token.kind === "option-terminator") {
      positionals = (passthrough && given.get(passthrough.name)) ?? args;
    } else if (token.kind === "positional") {
      positionals.push(unmask(token.value));
    } else {
      const option = options.find(({ long }) => long === token.name);
      if (!option) throw unknownOption(token.rawName, options, passthrough !== undefined);
      given.get(option.name)?.push(optionValue(option, token));
    }
  }

  for (const { name, many, required, type } of parametersOf(params, "argument")) {
    if (required && args.length === 0) throw usageError(`${type?.placeholder} is missing.`);
    given.set(name, args.splice(0, many ? args.length : 1));
  }
  if (args.length > 0) throw usageError(`Unexpected argument "${args[0]}". Text with spaces needs quotes.`);

  return Object.fromEntries(
    Object.entries(params).map(([name, parameter]) => {
      try {
        return [name, parameter.read(given.get(name) ?? [])];
      } catch (error) {
        const option = options.find((candidate) => candidate.name === name);
        throw option && hasCode(error, "USAGE") ? usageError(`--${option.long}: ${error.message}`) : error;
      }
    }),
  );
}

type Token = NonNullable<ReturnType<typeof parseArgs>["tokens"]>[number];

function tokenize(words: string[], options: NamedParameter[]): Token[] {
  return parseArgs({
    args: words.map((word) => (dashedProse.test(word) ? mask + word : word)),
    options: Object.fromEntries(
      options.map(({ long, short, type }) => [long, { type: type ? "string" : "boolean", ...(short && { short }) }]),
    ),
    strict: false,
    tokens: true,
  }).tokens;
}

function unmask(word: string): string {
  return word.startsWith(mask) ? word.slice(1) : word;
}

function optionValue({ type, long }: NamedParameter, token: Token & { kind: "option" }): string {
  const { rawName, value, inlineValue } = token;
  if (!type) {
    if (value !== undefined) throw usageError(`${rawName} takes no value.`);
    return "";
  }
  if (value === undefined) throw usageError(`${rawName} needs a value: ${type.placeholder}.`);
  if (!inlineValue && /^-./.test(value)) {
    throw usageError(`${rawName} needs a value: ${type.placeholder}. If "${value}" is it, write --${long}=${value}.`);
  }
  return unmask(value);
}

function unknownOption(typed: string, options: NamedParameter[], passesOn: boolean): Error {
  const known = [...options, ...parametersOf(globalOptions, "option")].map(({ long }) => `--${long}`);
  const otherwise = passesOn ? ` Arguments for the agent go after "--".` : "";
  return usageError(`Unknown option "${typed}".${didYouMean(typed, known) || otherwise}`);
}
