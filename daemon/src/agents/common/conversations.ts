import { createReadStream } from "node:fs";
import { realpath } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { HistoryReader } from "../../history/reader.ts";
import { type Json, object, parseJson } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import type { ConversationStatus, Env, Place } from "../behaviour.ts";

/** Where and how a conversation began, from the first record of its transcript that says so. */
export type OriginReader = (record: Json) => { cwd: string; interactive: boolean } | undefined;

const headBytes = 4 * 1024 * 1024;

/** Asks the agent's own store, since the history index may lag behind it or be switched off. */
export async function inspectStore(history: HistoryReader, nativeId: string, env: Env): Promise<ConversationStatus> {
  const home = history.home(env);
  const survey = new Survey();
  const found = history.sources(home, survey).some(({ idPrefix }) => idPrefix === nativeId);
  const holder = history.running?.(home).find((running) => running.nativeId === nativeId);
  return {
    exists: found || (survey.problems.length > 0 ? undefined : false),
    liveElsewhere: holder && `process ${holder.pid}`,
  };
}

/** For a store with one JSON Lines file a conversation. */
export async function latestInStore(
  history: HistoryReader,
  { cwd, env }: Place,
  readOrigin: OriginReader,
): Promise<string | undefined> {
  const names = [cwd, await realpath(cwd).catch(() => cwd)];
  const sources = history.sources(history.home(env), new Survey()).filter(({ facts }) => !facts?.archived);
  for (const { path, idPrefix } of sources.sort((a, b) => b.modifiedMs - a.modifiedMs)) {
    const origin = await originOf(path, readOrigin).catch(() => undefined);
    if (origin?.interactive && names.includes(origin.cwd)) return idPrefix;
  }
  return undefined;
}

async function originOf(path: string, readOrigin: OriginReader): Promise<ReturnType<OriginReader>> {
  const input = createReadStream(path, { end: headBytes });
  try {
    for await (const line of createInterface({ input })) {
      const origin = readOrigin(object(parseJson(line)));
      if (origin) return origin;
    }
    return undefined;
  } finally {
    input.destroy();
  }
}
