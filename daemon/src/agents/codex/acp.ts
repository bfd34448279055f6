import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AcpBehaviour, AcpLaunch, AcpLaunchRequest, Aside } from "../../acp/behaviour.ts";
import { fieldsOf } from "../../runner/acp/rpc.ts";
import type { Env } from "../behaviour.ts";
import { findExecutable } from "../executables.ts";

export const acp: AcpBehaviour = { launch, asideIn };

const adapter = "codex-acp";
const configOptions = ["-c", "--config", "--enable", "--disable"];

async function launch(request: AcpLaunchRequest): Promise<AcpLaunch> {
  const { yolo, model } = request;
  const { configArgs, unusedArgs } = splitArguments(request.args);
  const env: Env = {};
  if (model) configArgs.push("-c", `model=${JSON.stringify(model)}`);
  if (usesKey(request)) {
    // The adapter logs in with the key, which Codex would otherwise write to auth.json and to its shell snapshots.
    configArgs.push("-c", 'cli_auth_credentials_store="ephemeral"', "-c", "features.shell_snapshot=false");
    env.DEFAULT_AUTH_REQUEST = JSON.stringify({ methodId: "api-key" });
  }
  env.CODEX_PATH = await writeEngine(request, configArgs);
  return { file: adapter, args: [], env, mode: yolo ? "agent-full-access" : undefined, carriesModel: true, unusedArgs };
}

/** The adapter ends a failed turn like any other, with the error as its reply. Only this status tells them apart. */
function asideIn(update: unknown): Aside | undefined {
  const { threadStatus } = fieldsOf(fieldsOf(fieldsOf(update)._meta).codex);
  return fieldsOf(threadStatus).type === "systemError" ? { failed: true } : undefined;
}

/** A stored key outranks Codex's own login, and one that merely lies in the environment does not. */
function usesKey({ env, hasStoredKey }: AcpLaunchRequest): boolean {
  if (hasStoredKey) return true;
  const hasLogin = existsSync(join(env.CODEX_HOME ?? join(env.HOME ?? "/", ".codex"), "auth.json"));
  return !hasLogin && Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
}

/**
 * The adapter gives Codex no arguments of ours, but runs whatever CODEX_PATH names. The terminal's Codex is
 * preferred to the adapter's own, so that one version reads and writes the store.
 */
async function writeEngine({ definition, env, cwd, scratchDir }: AcpLaunchRequest, args: string[]): Promise<string> {
  const installed = definition.executable ?? env.CODEX_PATH ?? findExecutable("codex", env, cwd);
  const command = [...(installed ? [installed] : [adapter, "cli"]), ...args].map(quoted).join(" ");
  const path = join(scratchDir, "codex");
  await writeFile(path, `#!/bin/sh\nunset CODEX_PATH\nexec ${command} "$@"\n`, { mode: 0o700 });
  return path;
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
