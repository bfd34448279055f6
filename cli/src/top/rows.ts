import { isLive, type Thread } from "@agentd/protocol";
import { byProject, stateWord, titleOf } from "../render/thread.ts";

const restingPerProject = 3;

/** What the list shows, in its order: by project, those that need the user first. A filter looks at all threads. */
export function listedThreads(threads: Iterable<Thread>, filter: string): Thread[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (thread: Thread): boolean => {
    const text = [thread.key, titleOf(thread), thread.project, thread.branch, thread.state, stateWord(thread)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const sorted = [...threads]
    .filter((thread) => !thread.archived && (words.length === 0 || matches(thread)))
    .sort(compare);
  return [...byProject(sorted).values()].flatMap((group) => {
    const pressing = group.filter((thread) => urgency(thread) > 0).length;
    return words.length > 0 ? group : group.slice(0, pressing + restingPerProject);
  });
}

function compare(a: Thread, b: Thread): number {
  // Live threads are always active, and their rows should not trade places under the cursor.
  const time = (thread: Thread): number => Date.parse(isLive(thread) ? thread.createdAt : thread.lastActivityAt);
  return urgency(b) - urgency(a) || time(b) - time(a);
}

function urgency(thread: Thread): number {
  if (thread.state === "waiting") return 2;
  return isLive(thread) || thread.unseen ? 1 : 0;
}
