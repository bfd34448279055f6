import { isObject, object } from "../../history/reading/json.ts";
import type { ConversationStatus, LiveAgent, Place } from "../behaviour.ts";
import { inspectStore, latestInStore } from "../common/conversations.ts";
import type { Signals } from "../signals.ts";
import { history } from "./history.ts";
import { lockedIds } from "./locks.ts";

/** The title holds the id, cut short. The name of its lock has the rest. */
export function identify({ title }: Signals, { nativeId, env }: LiveAgent): string | undefined {
  const start = /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]+/.exec(title?.text ?? "")?.[0];
  if (!start || start.length === 36) return start;
  if (nativeId?.startsWith(start)) return nativeId;
  return lockedIds(history.home(env)).find((id) => id.startsWith(start));
}

export function inspect(nativeId: string, { env }: Place): Promise<ConversationStatus> {
  return inspectStore(history, nativeId, env);
}

export function latest(place: Place): Promise<string | undefined> {
  return latestInStore(history, place, ({ payload }) => {
    const { cwd, source } = object(payload);
    return { cwd: String(cwd), interactive: source !== "exec" && !isObject(source) };
  });
}
