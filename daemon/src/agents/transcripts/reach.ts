// The indexer's calls on files block, and on a dead mount for good. So it says beforehand which path is next, and the
// daemon replaces an indexer that is stuck there with one that keeps off that mount.

import { writeSync } from "node:fs";
import { folderAround, unreachable } from "../../base/mount-guard.ts";

let trail: number | undefined;
let deadFolders: string[] = [];
let steps = 0;
let refusal: Error | undefined;

/** `fd` is the file at whose start the daemon looks for the latest path. */
export function leaveTrailIn(fd: number): void {
  trail = fd;
}

export function keepOff(folders: string[]): void {
  deadFolders = folders;
}

/** Goes before each call on a path of the user's. Throws PATH_UNREACHABLE for one that would never return. */
export function reach(path: string): void {
  const dead = folderAround(path, deadFolders);
  if (dead !== undefined) {
    refusal = unreachable(dead);
    throw refusal;
  }
  note(path);
}

/** Ends the work on the user's files: whatever takes long from now on is not their fault. */
export function leaving<T>(work: () => T): T {
  try {
    return work();
  } finally {
    note("");
  }
}

/** Throws if the work has met an unreachable path, even where it took that for an absent one. */
export function reachingAll<T>(work: () => T): T {
  refusal = undefined;
  const result = leaving(work);
  if (refusal) throw refusal;
  return result;
}

function note(path: string): void {
  try {
    if (trail !== undefined) writeSync(trail, `${++steps} ${path}\0`, 0);
  } catch {
    // The disk is full, which ends the indexer too.
  }
}
