import type { BuiltInAgent } from "../behaviour.ts";
import { acp } from "./acp.ts";
import { history } from "./history.ts";

export const codex: BuiltInAgent = {
  definition: { id: "codex", name: "codex", commandTemplate: "codex -- {{prompt}}" },
  capabilities: {},
  overrides: { history, acp },
};
