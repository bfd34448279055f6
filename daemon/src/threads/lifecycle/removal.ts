import type { Warning } from "@agentd/protocol";
import type { KeyedMutex } from "../../base/keyed-mutex.ts";
import { ownBeginning, ownTurn } from "../../base/own-turn.ts";
import { rm } from "../../base/user-files.ts";
import type { ThreadStore } from "../../store/thread-store.ts";
import type { Hooks } from "../hooks.ts";
import type { Launcher } from "../launch/launcher.ts";
import type { Supervisor } from "./supervisor.ts";

interface Deps {
  threads: ThreadStore;
  locks: KeyedMutex;
  launcher: Launcher;
  supervisor: Supervisor;
  hooks: Hooks;
}

export function archiveThread({ locks, threads, supervisor, hooks }: Deps, key: string): Promise<void> {
  return locks.run(key, async () => {
    if (threads.get(key).archived) return;
    await supervisor.halt(key, "user");
    await hooks.run("archive", threads.get(key));
    threads.update(key, { archived: true });
  });
}

export function unarchiveThread({ locks, threads, hooks }: Deps, key: string): Promise<void> {
  return locks.run(key, async () => {
    const thread = threads.get(key);
    if (!thread.archived) return;
    await hooks.run("unarchive", thread);
    threads.update(key, { archived: false });
  });
}

/** Removes all that agentd made for a thread, and nothing else. */
export function deleteThread(deps: Deps, key: string, force: boolean): Promise<Warning[]> {
  const { locks, threads, supervisor, launcher, hooks } = deps;
  return locks.run(key, async () => {
    const warnings: Warning[] = [];
    await ownBeginning();
    await hooks.run("checkDelete", { thread: threads.get(key), force, warnings });
    if (!threads.get(key).external) await supervisor.halt(key, "user");

    const deletion = { thread: threads.get(key), force, warnings };
    await hooks.run("beforeDelete", deletion);
    await ownTurn();
    threads.removeForGood(deletion.thread);
    await hooks.run("deleted", deletion);
    await rm(launcher.threadFolder(key), { recursive: true, force: true });
    return warnings;
  });
}
