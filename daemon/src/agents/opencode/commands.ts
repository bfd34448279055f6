import { randomUUID } from "node:crypto";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type AgentDefinition, AgentdError } from "@agentd/protocol";
import { parse } from "jsonc-parser";
import { runBounded } from "../../base/run-bounded.ts";
import { textOf, writeFile } from "../../base/user-files.ts";
import { hasOption, mergeArguments } from "../common/arguments.ts";
import { lastValue, only, parseArguments, replacing } from "../common/grammar.ts";
import { withPromptOption } from "../common/prompt-option.ts";
import type { Command, HeadlessRequest, LaunchRequest, Place } from "../launch.ts";
import { object, parseJson } from "../transcripts/json.ts";
import { grammar } from "./grammar.ts";
import { pluginSource } from "./plugin.ts";
import { requestFile } from "./requests.ts";
import { inspect, latest } from "./sessions.ts";

const pluginName = "agentd-reports.mjs";

export async function command(request: LaunchRequest): Promise<Command> {
  const { definition, opening, nativeId, prompt } = request;
  const opener = opening === "new" ? [] : nativeId ? ["--session", nativeId] : ["--continue"];
  const args = opening === "new" && forks(request) ? await withSourceOfFork(request) : request.args;
  const options = mergeArguments(args, [
    { names: ["--model", "-m"], value: request.model },
    { names: ["--agent"], value: request.profile },
    { names: ["--auto"], on: request.yolo },
  ]);
  const file = definition.executable ?? "opencode";
  const seal = randomUUID();
  return {
    // A resumed OpenCode does not submit `--prompt`, and one that forks submits it to a blank conversation.
    ...withPromptOption(
      file,
      [...opener, ...options],
      "--prompt",
      opening === "new" && !forks(request) ? prompt : undefined,
    ),
    env: { OPENCODE_TUI_CONFIG: await configWithPlugin(request, seal) },
    notes: { seal, forks: opening === "new" && forks(request) },
  };
}

function forks({ args }: LaunchRequest): boolean {
  return hasOption(args, "--fork");
}

/** Left to itself, an OpenCode with nothing to fork begins a blank conversation and forks that, or exits. */
async function withSourceOfFork(request: LaunchRequest): Promise<string[]> {
  const parsed = parseArguments(request.args, grammar);
  if (only(parsed, grammar.reopeners).length === 0) {
    throw new AgentdError("INVALID_PARAMS", "OpenCode's --fork needs --continue or --session ID. Add one of them.");
  }
  const named = lastValue(parsed, "-s", "--session");
  const id = named ?? (await latest(request));
  if (!id || (named && (await inspect(named, request)).exists === false)) {
    const which = named ?? `in ${request.cwd}`;
    throw new AgentdError(
      "NOTHING_TO_CONTINUE",
      `OpenCode has no conversation ${which} to fork. "agentctl list --all" shows those that it has.`,
    );
  }
  return replacing(request.args, grammar, grammar.reopeners, ["--session", id]);
}

/** OpenCode merges this file with the user's usual ones. It takes the place of one that they name, so it repeats that. */
async function configWithPlugin(request: LaunchRequest, seal: string): Promise<string> {
  const { scratchDir, cwd, env } = request;
  const model = request.opening === "new" ? undefined : request.model;
  const named = env.OPENCODE_TUI_CONFIG && resolve(cwd, env.OPENCODE_TUI_CONFIG);
  const config = object(named && parse((await textOf(named)) ?? ""));
  const relocated = (entry: unknown): unknown => {
    if (Array.isArray(entry)) return [relocated(entry[0]), ...entry.slice(1)];
    return named && String(entry).startsWith(".") ? resolve(dirname(named), String(entry)) : entry;
  };
  // A thread that was started from within another has inherited that one's file.
  const theirs = [config.plugin ?? []].flat().filter((entry) => !String(entry).endsWith(pluginName));

  const [plugin, file] = [join(scratchDir, pluginName), join(scratchDir, "tui.json")];
  await writeFile(plugin, pluginSource({ seal, requestFile: requestFile(scratchDir), model, forks: forks(request) }));
  await writeFile(file, JSON.stringify({ ...config, plugin: [...theirs.map(relocated), pathToFileURL(plugin).href] }));
  return file;
}

/** Runs as an agent that may use no tool, with a database that is never stored. */
export function headlessCommand({ definition, prompt, model, env }: HeadlessRequest): Command {
  const name = "agentd-headless";
  const config = object(parse(env.OPENCODE_CONFIG_CONTENT ?? ""));
  const agent = { ...object(config.agent), [name]: { mode: "primary", permission: { "*": "deny" } } };
  // With a title, it does not ask the model for one.
  const options = mergeArguments(["--agent", name, "--title", name], [{ names: ["--model"], value: model }]);
  return {
    file: definition.executable ?? "opencode",
    args: ["run", ...options, "--", prompt],
    env: { OPENCODE_DB: ":memory:", OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, agent, share: "disabled" }) },
  };
}

/** Its agents come from many files and plugins, so OpenCode itself is asked. Its UI would only show a toast. */
export async function checkProfile(profile: string, { cwd, env }: Place, definition: AgentDefinition): Promise<void> {
  const { stdout, stderr } = await runBounded({
    file: definition.executable ?? "opencode",
    args: ["debug", "agent", profile],
    cwd,
    env: { ...env, OPENCODE_DB: ":memory:" },
    timeoutMs: 30_000,
  });
  if (stderr.includes("not found, run") || profile.startsWith("-")) {
    throw new AgentdError("PROFILE_NOT_FOUND", `OpenCode has no agent "${profile}". "opencode agent list" names them.`);
  }
  const { mode, hidden } = object(parseJson(stdout));
  if (mode === "subagent" || hidden) {
    throw new AgentdError("UNSUPPORTED", `OpenCode cannot begin with its agent "${profile}". Pick a primary one.`);
  }
}
