import type { AcpBehaviour, AcpLaunch } from "../../acp/behaviour.ts";
import { object } from "../../history/reading/json.ts";
import type { LaunchRequest } from "../behaviour.ts";
import { findExecutable } from "../executables.ts";

export const acp: AcpBehaviour = { launch, isRetryingKey };

function launch({ definition, cwd, env, args, yolo, model, profile }: LaunchRequest): AcpLaunch {
  const { options, unusedArgs } = asOptions(args);
  const { "permission-mode": permissionMode, model: modelArgument, ...extraArgs } = options;
  const chosenModel = model ?? modelArgument;
  const engine = definition.executable && (findExecutable(definition.executable, env, cwd) ?? definition.executable);
  return {
    file: "claude-agent-acp",
    args: [],
    env: {
      ...(engine && { CLAUDE_CODE_EXECUTABLE: engine }),
      ...(chosenModel && chosenModel !== "default" && { ANTHROPIC_MODEL: chosenModel }),
    },
    sessionMeta: {
      claudeCode: {
        options: { extraArgs: { ...extraArgs, ...(profile && { agent: profile }) } },
        emitRawSDKMessages: [{ type: "system", subtype: "api_retry" }],
      },
    },
    mode: yolo ? "bypassPermissions" : permissionMode === "manual" ? "default" : (permissionMode ?? undefined),
    carriesModel: true,
    unusedArgs,
  };
}

/** Claude Code retries a rejected key for three minutes. Its first retry may be a login that only needs refreshing. */
function isRetryingKey(method: string, params: unknown): boolean {
  const { error_status, attempt } = object(object(params).message);
  return method === "_claude/sdkMessage" && error_status === 401 && Number(attempt) >= 2;
}

/** The adapter passes long options on to Claude Code, each with at most one value. */
function asOptions(args: string[]): { options: Record<string, string | null>; unusedArgs: string[] } {
  const options: Record<string, string | null> = {};
  const unusedArgs: string[] = [];
  let awaitsValue: string | undefined;
  for (const arg of args) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    const overridden = name && options[name];
    if (overridden) unusedArgs.push(`--${name}=${overridden}`);
    if (name) options[name] = value ?? null;
    else if (awaitsValue && !arg.startsWith("-")) options[awaitsValue] = arg;
    else unusedArgs.push(arg);
    awaitsValue = value === undefined ? name : undefined;
  }
  return { options, unusedArgs };
}
