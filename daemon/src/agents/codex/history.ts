import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { AgentdError, messageOf } from "@agentd/protocol";
import type { HistoryReader, Source } from "../../history/reader.ts";
import { object, parseJson, text } from "../../history/reading/json.ts";
import { readJsonLines } from "../../history/reading/json-lines.ts";
import type { Survey } from "../../history/reading/survey.ts";
import { readRecord } from "./history-records.ts";
import { lockHolders } from "./locks.ts";

const rollout = /^rollout-.*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.zst)?$/;

/**
 * `sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl`, moved to `archived_sessions/` by `codex archive`.
 * The files say all that Codex's databases do, so those may be locked or of any version.
 */
export const history: HistoryReader = {
  home: (env) => resolve(env.CODEX_HOME || join(env.HOME || homedir(), ".codex")),

  sources(home, survey) {
    survey.watch(join(home, "thread-writer-locks"));
    const titles = titlesIn(home, survey);
    const paths = ["archived_sessions", "sessions"].flatMap((folder) => filesBelow(join(home, folder), survey));
    return paths.flatMap((path) => sourceOf(home, path, titles, survey) ?? []);
  },

  sourceAt: (home, path, survey) => sourceOf(home, path, titlesIn(home, survey), survey),

  changeAt(path) {
    if (/^(archived_)?sessions\//.test(path)) return rollout.test(basename(path)) ? "source" : "store";
    if (path === "session_index.jsonl") return "store";
    return path.startsWith("thread-writer-locks/") ? "running" : undefined;
  },

  read: (source, transcript) => readJsonLines(source.path, transcript, readRecord),

  running: lockHolders,

  async setArchived(nativeId, archived, { executable, cwd, env }) {
    const command = archived ? "archive" : "unarchive";
    try {
      await promisify(execFile)(executable, [command, "--", nativeId], { cwd, env, timeout: 30_000 });
    } catch (error) {
      const reason = text(object(error).stderr)?.trim() ?? messageOf(error);
      throw new AgentdError("AGENT_FAILED", `\`codex ${command}\` failed, so nothing was changed: ${reason}`);
    }
  },
};

function filesBelow(folder: string, survey: Survey, depth = 3): string[] {
  return survey.list(folder).flatMap((name) => {
    const path = join(folder, name);
    return depth > 0 && /^\d+$/.test(name) ? filesBelow(path, survey, depth - 1) : path;
  });
}

function sourceOf(home: string, path: string, titles: Map<unknown, unknown>, survey: Survey): Source | undefined {
  const id = rollout.exec(basename(path))?.[1];
  const file = id ? survey.file(path) : undefined;
  if (!id || !file) return undefined;
  const archived = relative(home, path).startsWith("archived_sessions/");
  return { ...file, name: id, idPrefix: id, facts: { title: text(titles.get(id)), archived } };
}

/** The last name given to a conversation wins. */
function titlesIn(home: string, survey: Survey): Map<unknown, unknown> {
  const lines = survey.read(join(home, "session_index.jsonl"))?.split("\n") ?? [];
  return new Map(lines.map((line) => object(parseJson(line))).map((entry) => [entry.id, entry.thread_name]));
}
