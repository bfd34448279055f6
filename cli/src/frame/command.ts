import type { Cli } from "./cli.ts";
import type { ValueType } from "./values.ts";

/** One declaration gives a command its parsing, its types, its help and its completion. */
export interface Command<P extends Parameters = Parameters> {
  /** One word, or two for a subcommand: `agent list`. */
  name: string;
  aliases?: string[];
  summary: string;
  details?: string;
  /** Arguments in their order, and options by name: `noRestart` is `--no-restart`. */
  params: P;
  examples: [commandLine: string, meaning: string][];
  /** Fails by throwing an AgentdError, whose code decides the exit code. */
  run(input: Input<P>, cli: Cli): Promise<void>;
}

export interface CommandGroup {
  title: string;
  commands: Command[];
}

export type Parameters = Record<string, Parameter<unknown>>;
export type Input<P extends Parameters> = { [Name in keyof P]: ReturnType<P[Name]["read"]> };

export interface Parameter<T> {
  kind: "argument" | "option" | "passthrough";
  help: string;
  /** A flag has none. */
  type?: ValueType<unknown>;
  short?: string;
  required?: boolean;
  many?: boolean;
  /** Turns the words that were given for it into its value. */
  read(words: string[]): T;
}

export function defineCommand<P extends Parameters>(command: Command<P>): Command {
  return command;
}

export function argument<T>(type: ValueType<T>, help: string): Parameter<T> {
  return { kind: "argument", type, help, required: true, read: ([word = ""]) => type.parse(word) };
}

export function optionalArgument<T>(type: ValueType<T>, help: string): Parameter<T | undefined> {
  return { kind: "argument", type, help, read: last(type) };
}

export function argumentList<T>(type: ValueType<T>, help: string, { required = true } = {}): Parameter<T[]> {
  return { kind: "argument", type, help, required, many: true, read: each(type) };
}

export function flag(help: string, short?: string): Parameter<boolean> {
  return { kind: "option", help, short, read: (words) => words.length > 0 };
}

export function option<T>(type: ValueType<T>, help: string, short?: string): Parameter<T | undefined> {
  return { kind: "option", type, help, short, read: last(type) };
}

export function repeatedOption<T>(type: ValueType<T>, help: string, short?: string): Parameter<T[]> {
  return { kind: "option", type, help, short, many: true, read: each(type) };
}

/** Everything after `--`. */
export function passthrough<T>(type: ValueType<T>, help: string): Parameter<T[]> {
  return { kind: "passthrough", type, help, many: true, read: each(type) };
}

export interface NamedParameter extends Parameter<unknown> {
  name: string;
  /** As an option is typed, less its dashes. */
  long: string;
}

export function parametersOf(params: Parameters, kind: Parameter<unknown>["kind"]): NamedParameter[] {
  return Object.entries(params)
    .filter(([, parameter]) => parameter.kind === kind)
    .map(([name, parameter]) => ({ ...parameter, name, long: name.replace(/[A-Z]/g, "-$&").toLowerCase() }));
}

function last<T>(type: ValueType<T>): (words: string[]) => T | undefined {
  return (words) => each(type)(words).at(-1);
}

function each<T>(type: ValueType<T>): (words: string[]) => T[] {
  return (words) => words.map((word) => type.parse(word));
}
