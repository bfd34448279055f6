import type { Environment } from "@agentd/protocol";

export type CommandLine = [program: string, ...args: string[]];

/** What a service file is filled in with. */
export interface ServiceSpec {
  name: string;
  command: string[];
  env: Record<string, string>;
}

/** The system's own keeper of a user's background programs. */
export interface ServiceManager {
  title: string;
  /** Relative to the package. */
  template: string;
  fileOf(name: string, env: Environment): string;
  fill(template: string, spec: ServiceSpec): string;
  /** A value as it stands in a filled file. */
  escape(value: string): string;
  /** Makes the manager take up a file that is new or has changed, and start it. */
  enable(name: string, file: string): CommandLine[];
  disable(name: string): CommandLine;
  /** After the file is gone. */
  forget?: CommandLine;
  start(name: string): CommandLine;
  /** Prints, among other things, the pid of the running service. */
  inspect(name: string): CommandLine;
}
