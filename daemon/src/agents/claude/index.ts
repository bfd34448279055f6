import type { BuiltInAgent } from "../behaviour.ts";
import { acp } from "./acp.ts";
import { history } from "./history.ts";

export const claude: BuiltInAgent = {
  definition: { id: "claude", name: "claude", commandTemplate: "claude -- {{prompt}}" },
  capabilities: {},
  overrides: { history, acp },
};
