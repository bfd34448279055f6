import { Type } from "typebox";
import { CallerEnv, message, method, Optional, Text } from "./common.ts";

export const installMethods = {
  "agent/install": method(
    "Begins to install built-in agents, with their ACP adapters, into agentd's own folder.",
    { agents: Optional(Type.Array(Text(), { description: "Default: all." })), env: CallerEnv },
    { job: Text(), agents: Type.Array(Text()) },
  ),
};

export const installEvents = {
  "install.progress": message("An installation moved on.", {
    job: Text(),
    agent: Text(),
    status: Type.Enum(["running", "done", "failed"]),
    message: Text(),
  }),
};
