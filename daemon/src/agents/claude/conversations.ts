import { join } from "node:path";
import { object, parseJson, text } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import { processTable } from "../../runner/processes/table.ts";
import type { ConversationStatus, LiveAgent, Place } from "../behaviour.ts";
import { inspectStore, latestInStore } from "../common/conversations.ts";
import { isOpening } from "../common/reporting-ui.ts";
import type { Signals } from "../signals.ts";
import { history } from "./history.ts";

/** Claude keeps a status file for each process, which follows `/clear` and `/resume`. */
export function identify(signals: Signals, { pid, env }: LiveAgent): string | undefined {
  if (isOpening(signals)) return undefined;
  const home = history.home(env);
  const status = object(parseJson(new Survey().read(join(home, "sessions", `${pid}.json`))));
  if (status.sessionId || !signals.quiet) return text(status.sessionId);
  // The command may be a wrapper, with Claude as its child.
  return history.running?.(home).find((running) => processTable.find(running.pid)?.parent === pid)?.nativeId;
}

export async function inspect(nativeId: string, { env }: Place): Promise<ConversationStatus> {
  return inspectStore(history, nativeId, env);
}

export function latest(place: Place): Promise<string | undefined> {
  return latestInStore(history, place, ({ cwd, entrypoint }) =>
    typeof cwd === "string" ? { cwd, interactive: entrypoint !== "sdk-cli" } : undefined,
  );
}
