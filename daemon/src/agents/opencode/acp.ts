import type { AcpBehaviour } from "../../acp/behaviour.ts";

export const acp: AcpBehaviour = {
  /** Its `acp` subcommand takes none of the terminal UI's options, and its agents are its modes. */
  launch: ({ definition, args, profile }) => ({
    file: definition.executable ?? "opencode",
    args: ["acp"],
    mode: profile,
    unusedArgs: args,
  }),
};
