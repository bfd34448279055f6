// Brings an index up to date with the working files, as `git add --all` would, but within bounds.

import type { Stats } from "node:fs";
import { AgentdError, type SkippedFile } from "@agentd/protocol";
import { access, constants, lstat } from "../../../base/user-files.ts";
import type { Config } from "../../../settings/config.ts";
import { nulSeparated, onDisk, type Plumbing, type RawPath, shownPath } from "./plumbing.ts";

export type Bounds = Config["checkpoints"];

export interface Scan {
  changed: RawPath[];
  deleted: RawPath[];
  /** Folders that have a `.git` of their own. They end in a slash, as do ignored folders. */
  repositories: RawPath[];
  ignored: RawPath[];
  /** Whether the index is other than HEAD already. */
  isAhead: boolean;
}

export interface Skipped {
  path: RawPath;
  reason: SkippedFile["reason"];
  /** Differs once the file has changed. */
  stamp?: string;
}

export interface Staged {
  files: Map<RawPath, Stats>;
  skipped: Skipped[];
  bytes: number;
}

const lookedAtTogether = 256;
/** Each batch is kept, so that a checkpoint which runs out of time leaves less for the next. */
const batchBytes = 64 * 1024 * 1024;
/** git compares each file that it packs with all before it. */
const batchFiles = 20_000;
/** Beyond this many, one pack is much quicker to write than a file for each. */
const mostLooseFiles = 200;

export async function scan(git: Plumbing, ...options: string[]): Promise<Scan> {
  const found: Scan = { changed: [], deleted: [], repositories: [], ignored: [], isAhead: false };
  for (const entry of await git.fields(["status", "--porcelain", "-z", "-uall", "--no-renames", ...options])) {
    const [staged, working, path] = [entry.charAt(0), entry.charAt(1), entry.slice(3)];
    found.isAhead ||= !" ?!".includes(staged);
    if (working === "!") found.ignored.push(path);
    else if (working === "D" && staged !== "U") found.deleted.push(path);
    else if (path.endsWith("/")) found.repositories.push(path);
    else if (working !== " ") found.changed.push(path);
  }
  return found;
}

export async function stage(
  git: Plumbing,
  { changed, deleted }: Pick<Scan, "changed" | "deleted">,
  bounds: Bounds,
): Promise<Staged> {
  const staged = await sift(git.cwd, changed, bounds);
  if (staged.bytes > bounds.maxTotalBytes / 2) throw tooMuch(staged);

  // git will not so much as look for a file in a folder that has become a link.
  const hasLink = [...staged.files.values()].some((file) => file.isSymbolicLink());
  if (hasLink) await unstage(git, deleted);
  const packing = staged.files.size > mostLooseFiles ? git.with({ settings: ["core.bigFileThreshold=1"] }) : git;
  for (const batch of batches(hasLink ? [] : deleted, staged.files)) {
    const input = nulSeparated(batch);
    await packing.bytes(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  }
  return staged;
}

export async function unstage(git: Plumbing, paths: RawPath[]): Promise<void> {
  if (paths.length > 0)
    await git.bytes(["update-index", "--force-remove", "-z", "--stdin"], { input: nulSeparated(paths) });
}

/** Without the entries that stand for submodules. */
export async function trackedIn(git: Plumbing): Promise<RawPath[]> {
  const entries = await git.fields(["ls-files", "--stage", "-z"]);
  return entries.filter((entry) => !entry.startsWith("160000")).map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** Whether a skipped file is one that a checkpoint should have had. */
export function isUnrecorded({ reason }: Skipped): boolean {
  return reason === "tooLarge" || reason === "unreadable";
}

/** A test for whether a path is one of these, or lies in a folder among them. */
export function among(paths: RawPath[]): (path: RawPath) => boolean {
  const set = new Set(paths);
  return (path) => set.size > 0 && (set.has(path) || foldersAbove(path).some((folder) => set.has(`${folder}/`)));
}

/** Outermost first. */
export function foldersAbove(path: RawPath): RawPath[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

async function sift(root: string, paths: RawPath[], { maxFileBytes }: Bounds): Promise<Staged> {
  const staged: Staged = { files: new Map(), skipped: [], bytes: 0 };
  const look = async (path: RawPath): Promise<void> => {
    const place = onDisk(root, path);
    const file = await lstat(place).catch(({ code }: NodeJS.ErrnoException) => code);
    if (file === "ENOENT" || file === "ENOTDIR") return;
    if (typeof file !== "object") return void staged.skipped.push({ path, reason: "unreadable" });
    const reason = file.size > maxFileBytes ? "tooLarge" : !(await isReadable(place, file)) && "unreadable";
    if (reason) return void staged.skipped.push({ path, reason, stamp: `${file.size} ${file.mtimeMs}` });
    staged.files.set(path, file);
    staged.bytes += file.size;
  };
  for (let start = 0; start < paths.length; start += lookedAtTogether) {
    await Promise.all(paths.slice(start, start + lookedAtTogether).map(look));
  }
  return staged;
}

async function isReadable(place: Buffer, file: Stats): Promise<boolean> {
  if (!file.isFile()) return file.isSymbolicLink() || file.isDirectory();
  if (file.uid === process.getuid?.()) return (file.mode & constants.S_IRUSR) !== 0;
  return access(place, constants.R_OK).then(
    () => true,
    () => false,
  );
}

function* batches(deleted: RawPath[], files: Staged["files"]): Generator<RawPath[]> {
  let [batch, bytes, count] = [[...deleted], 0, 0];
  // In the index's order, or git would move its entries for each.
  for (const path of [...files.keys()].sort()) {
    batch.push(path);
    bytes += files.get(path)?.size ?? 0;
    if (bytes < batchBytes && ++count < batchFiles) continue;
    yield batch;
    [batch, bytes, count] = [[], 0, 0];
  }
  if (batch.length > 0) yield batch;
}

function tooMuch({ files, bytes }: Staged): AgentdError {
  const sizes = new Map<RawPath, number>();
  for (const [path, { size }] of files) {
    const [top = path] = foldersAbove(path);
    sizes.set(top, (sizes.get(top) ?? 0) + size);
  }
  const [largest = ""] = [...sizes].sort(([, a], [, b]) => b - a)[0] ?? [];
  return new AgentdError(
    "LIMIT_REACHED",
    `${Math.ceil(bytes / 2 ** 20)} MB of files would be added, which is more than half of checkpoints.maxTotal. Raise that, or have git ignore what is not needed; the largest part is ${shownPath(largest)}.`,
  );
}
