import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AcpBehaviour, AcpLaunch, Aside } from "../../acp/behaviour.ts";
import { object, parseJson } from "../../history/reading/json.ts";
import { hasStoredKey } from "../../secrets/keys.ts";
import type { Env, LaunchRequest } from "../behaviour.ts";
import { findExecutable } from "../executables.ts";
import { history } from "./history.ts";
import { keyArguments } from "./stored-key.ts";

export const acp: AcpBehaviour = { launch, asideIn };

const adapter = "codex-acp";
const configOptions = ["-c", "--config", "--enable", "--disable"];

async function launch(request: LaunchRequest): Promise<AcpLaunch> {
  const { yolo, model, mode, nativeId } = request;
  const { configArgs, unusedArgs } = splitArguments(request.args);
  const args = [...(await keyArguments(request.env, mode === "resume" ? nativeId : undefined)), ...configArgs];
  const env: Env = {};
  if (model) args.push("-c", `model=${JSON.stringify(model)}`);
  if (usesKey(request.env)) {
    // The adapter logs in with the key, which Codex would otherwise write to its auth.json.
    args.push("-c", 'cli_auth_credentials_store="ephemeral"');
    env.DEFAULT_AUTH_REQUEST = JSON.stringify({ methodId: "api-key" });
  }
  env.CODEX_PATH = await writeEngine(request, args);
  env.CODEX_CONFIG = withFeatures(request.env.CODEX_CONFIG, args);
  return { file: adapter, args: [], env, mode: yolo ? "agent-full-access" : undefined, carriesModel: true, unusedArgs };
}

/** The adapter ends a failed turn like any other, with the error as its reply. Only this status tells them apart. */
function asideIn(update: unknown): Aside | undefined {
  const { threadStatus } = object(object(object(update)._meta).codex);
  return object(threadStatus).type === "systemError" ? { failed: true } : undefined;
}

/** A stored key outranks Codex's own login, and one that merely lies in the environment does not. */
function usesKey(env: Env): boolean {
  if (hasStoredKey(env)) return true;
  const hasLogin = existsSync(join(history.home(env), "auth.json"));
  return !hasLogin && Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
}

/**
 * The adapter gives Codex no arguments of ours, but runs whatever CODEX_PATH names. The terminal's Codex is
 * preferred to the adapter's own, so that one version reads and writes the store.
 */
async function writeEngine({ definition, env, cwd, scratchDir }: LaunchRequest, args: string[]): Promise<string> {
  const installed = definition.executable ?? env.CODEX_PATH ?? findExecutable("codex", env, cwd);
  const command = [...(installed ? [installed] : [adapter, "cli"]), ...args].map(quoted).join(" ");
  const path = join(scratchDir, "codex");
  await writeFile(path, `#!/bin/sh\nunset CODEX_PATH\nexec ${command} "$@"\n`, { mode: 0o700 });
  return path;
}

/** The adapter sends a table of features with each session, which replaces those of the command line. */
function withFeatures(adapterConfig: string | undefined, args: string[]): string {
  const config = object(parseJson(adapterConfig ?? "{}"));
  const features = { ...object(config.features) };
  const switches = /--(enable|disable)[ =](\w+)|\bfeatures\.(\w+) ?= ?(true|false)/g;
  for (const [, verb, switched, assigned, value] of args.join(" ").matchAll(switches)) {
    features[switched ?? assigned ?? ""] = verb === "enable" || value === "true";
  }
  return JSON.stringify({ ...config, features });
}

/** Only overrides of the configuration reach the server that the adapter talks to. */
function splitArguments(args: string[]): { configArgs: string[]; unusedArgs: string[] } {
  const isConfig = (arg: string, index: number): boolean =>
    configOptions.includes(arg.replace(/=.*/s, "")) || configOptions.includes(args[index - 1] ?? "");
  return { configArgs: args.filter(isConfig), unusedArgs: args.filter((arg, index) => !isConfig(arg, index)) };
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
