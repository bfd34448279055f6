import { join } from "node:path";
import { type Json, object, parseJson, text } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import { processTable } from "../../runner/processes/table.ts";
import { watchFolders } from "../../util/folder-watch.ts";
import type { WatchContext } from "../behaviour.ts";
import type { Signals } from "../signals.ts";
import { history } from "./history.ts";

export type Status = {
  /** Follows `/clear` and `/resume`. */
  sessionId?: string;
  promptedAt?: number;
};

export function statusOf({ notes }: Pick<Signals, "notes">): Status {
  return notes;
}

/** Follows `sessions/<pid>.json`, which Claude keeps for each of its processes. */
export function watch(context: WatchContext): () => void {
  const home = history.home(context.env);
  let known = statusOf(context);
  let owner: number | undefined;
  return watchFolders(
    () => [join(home, "sessions")],
    () => {
      owner ??= findOwner(home, context.pid);
      if (owner === undefined) return;
      const { sessionId, promptedAt } = readStatus(home, owner);
      const status = {
        sessionId: text(sessionId),
        promptedAt: typeof promptedAt === "number" ? promptedAt : undefined,
      };
      if (!status.sessionId || (status.sessionId === known.sessionId && status.promptedAt === known.promptedAt)) return;
      known = status;
      context.note(status);
    },
  );
}

/** The command may be a wrapper, with Claude as its child. */
function findOwner(home: string, launched: number): number | undefined {
  const pids = history.running?.(home).map(({ pid }) => pid) ?? [];
  return pids.includes(launched) ? launched : pids.find((pid) => processTable.find(pid)?.parent === launched);
}

function readStatus(home: string, pid: number): Json {
  return object(parseJson(new Survey().read(join(home, "sessions", `${pid}.json`))));
}
