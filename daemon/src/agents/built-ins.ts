import type { BuiltInAgent } from "./behaviour.ts";
import { claude } from "./claude/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { gemini } from "./gemini/index.ts";
import { opencode } from "./opencode/index.ts";
import { shell } from "./shell/index.ts";

/** In the order in which a default agent is looked for. */
export const builtInAgents: BuiltInAgent[] = [claude, codex, gemini, copilot, opencode, shell];
