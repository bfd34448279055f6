// Makes edits to the user's working files: all of them by three-way merges, or none.

import { access, asAbsent, chmod, constants, lstat, readdir } from "../../../base/user-files.ts";
import { applied, conflict, type Edit, isRegular, isSame, rawEdits, reversed, type Trees } from "./edits.ts";
import { onDisk, type RawPath } from "./plumbing.ts";
import type { Manifest, Shadow } from "./shadow.ts";
import { among, foldersAbove } from "./working-files.ts";

export interface Plan {
  /** From the files as they are now. */
  edits: Edit[];
  obstacles: Map<RawPath, string>;
}

export type Direction = "undo" | "redo";

/** `madeAt` is a checkpoint with the files as these edits left them. None need have them as they were before. */
export async function plan(shadow: Shadow, direction: Direction, made: Edit[], madeAt: string): Promise<Plan> {
  const now = await shadow.record();
  const isUnseen = among(unseenBy(await shadow.manifestOf(now)));
  const since = new Map((await rawEdits({ git: shadow.git, from: madeAt, to: now })).map((edit) => [edit.path, edit]));
  const { edits, obstacles }: Plan = { edits: [], obstacles: new Map() };
  for (const edit of made) {
    const { path } = edit;
    if (isUnseen(path)) {
      obstacles.set(path, "it is now ignored, too large or unreadable");
      continue;
    }
    const before = since.has(path) ? since.get(path)?.after : edit.after;
    const after = await applied(shadow, direction === "undo" ? reversed(edit) : edit, before);
    if (after === conflict) obstacles.set(path, before ? "later edits conflict" : "it has since been deleted or moved");
    else if (!isSame(before, after)) edits.push({ path, before, after });
  }
  const removed = new Set(edits.filter(({ after }) => !after).map(({ path }) => path));
  for (const edit of edits) {
    const obstacle = await obstacleTo(edit, shadow.root, removed);
    if (obstacle) obstacles.set(edit.path, obstacle);
  }
  return { edits, obstacles };
}

/**
 * git checks that no file has changed since the plan, before it writes any. It removes the folders that become
 * empty, except for `cwd`. `modes` are the permissions of files that may come back.
 */
export async function carryOut(
  { root, working }: Shadow,
  edits: Edit[],
  { from, to }: Trees,
  { cwd, modes }: { cwd: string; modes: Map<RawPath, number> },
): Promise<void> {
  const permissions = new Map<RawPath, number | undefined>();
  for (const { path, before, after } of edits) {
    if (!isRegular(after)) continue;
    const mode = isRegular(before) ? (await lstat(onDisk(root, path))).mode & 0o7777 : modes.get(path);
    const executable = (bits: number): number =>
      after.mode === "100755" ? bits | ((bits & 0o444) >> 2) : bits & ~0o111;
    permissions.set(path, mode === undefined || before?.mode === after.mode ? mode : executable(mode));
  }
  // A file that was only touched counts as changed until then.
  await working.bytes(["update-index", "-q", "--refresh"]);
  await working.with({ cwd }).bytes(["read-tree", "-m", "-u", from, to]);
  for (const [path, mode] of permissions) if (mode !== undefined) await chmod(onDisk(root, path), mode);
}

function unseenBy({ ignored, skipped }: Manifest): RawPath[] {
  return [...ignored, ...skipped.map(({ path }) => path)];
}

/** git would write over ignored files, and stop halfway at a folder that is read-only. */
async function obstacleTo({ path, before }: Edit, root: string, removed: Set<RawPath>): Promise<string | undefined> {
  let nearest = "";
  for (const folder of foldersAbove(path)) {
    const found = await lstat(onDisk(root, folder)).catch(asAbsent);
    if (found?.isDirectory()) nearest = folder;
    else if (found && !removed.has(folder)) return "a file is where its folder was";
    else return obstacleIn(root, nearest);
  }
  if (!before && !(await isCleared(root, path, removed))) return "something else is in its place";
  return obstacleIn(root, nearest);
}

function obstacleIn(root: string, folder: RawPath): Promise<string | undefined> {
  return access(onDisk(root, folder), constants.W_OK).then(
    () => undefined,
    () => "its folder is not writable",
  );
}

async function isCleared(root: string, path: RawPath, removed: Set<RawPath>): Promise<boolean> {
  const found = await lstat(onDisk(root, path)).catch(asAbsent);
  if (!found?.isDirectory()) return !found || removed.has(path);
  for (const name of await readdir(onDisk(root, path), "latin1")) {
    if (!(await isCleared(root, `${path}/${name}`, removed))) return false;
  }
  return true;
}
