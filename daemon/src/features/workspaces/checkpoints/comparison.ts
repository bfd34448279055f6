import { isUtf8 } from "node:buffer";
import { isAbsolute, normalize, relative } from "node:path";
import { AgentdError, type ChangedFile, type Content, type Result, type Warning } from "@agentd/protocol";
import { isWithin } from "./checkout.ts";
import { type Entry, sidesOf, type Trees } from "./edits.ts";
import { type RawPath, shownPath } from "./plumbing.ts";
import type { Skipped } from "./working-files.ts";

/** The files before and after some work, and what is in doubt about that. */
export interface Comparison extends Trees {
  root: string;
  skipped: Skipped[];
  /** Why it is inexact, if it is. */
  doubts: string[];
  /** The other threads whose overlapping turns changed a file. */
  shared?: Map<RawPath, string[]>;
  /** What something else changed while the work was done. It is not in the trees. */
  foreign?: RawPath[];
  /** For turns: the files whose changes the agent's record accounts for. */
  named?: Set<RawPath>;
}

export interface FileChange {
  file: ChangedFile;
  before?: Entry;
  after?: Entry;
}

export type Summary = Result<"changes/list">;

const mostFiles = 20_000;
const mostSkipped = 200;
const mostNamed = 20;
const diffTree = ["--literal-pathspecs", "diff-tree", "-r", "--find-renames"];

export async function changesIn(comparison: Comparison, paths: string[] = []): Promise<FileChange[]> {
  const { git, from, to, shared, named } = comparison;
  const fields = await git.fields([...diffTree, "-z", "--raw", "--numstat", from, to, "--", ...paths]);
  const changes: FileChange[] = [];
  let position = 0;
  const next = (): string => fields[position++] ?? "";
  while (fields[position]?.startsWith(":")) {
    const header = next();
    const { before, after } = sidesOf(header);
    const oldPath = / R\d+$/.test(header) ? next() : undefined;
    const path = next();
    const file: ChangedFile = {
      path: shownPath(path),
      status: oldPath ? "renamed" : !before ? "added" : after ? "modified" : "deleted",
      oldPath: oldPath && shownPath(oldPath),
      added: 0,
      removed: 0,
      oldMode: before?.mode,
      newMode: after?.mode,
      alsoChangedBy: shared?.get(path) ?? shared?.get(oldPath ?? path),
      named: named?.has(path) && named.has(oldPath ?? path),
    };
    changes.push({ file, before, after });
  }
  for (const { file } of changes) {
    const [added, removed] = next().split("\t");
    if (file.oldPath) position += 2;
    Object.assign(file, added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) });
  }
  return changes;
}

export function summaryOf({ root, skipped, doubts, foreign = [] }: Comparison, changes: FileChange[]): Summary {
  const files = changes.map(({ file }) => file);
  const sharers = new Set(files.flatMap(({ alsoChangedBy = [] }) => alsoChangedBy));
  const warnings: Warning[] = [
    ...doubts.map((message) => ({ code: "CHANGES_INEXACT", message })),
    ...[...sharers].map((thread) => {
      const paths = files.filter(({ alsoChangedBy }) => alsoChangedBy?.includes(thread)).map(({ path }) => path);
      const message = `${thread} was at work at the same time, so changes to ${someOf(paths)} may be its.`;
      return { code: "CHANGES_SHARED", message };
    }),
    ...changedMeanwhile(foreign),
    ...Object.entries(whySkipped).flatMap(([reason, why]) => {
      const paths = skipped.filter((file) => file.reason === reason).map(({ path }) => shownPath(path));
      return paths.length > 0 ? { code: "FILES_SKIPPED", message: `Left out, ${why}: ${someOf(paths)}.` } : [];
    }),
  ];
  const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  return {
    root,
    files: files.slice(0, mostFiles),
    more: files.length > mostFiles ? files.length - mostFiles : undefined,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    skipped: unlessEmpty(skipped.slice(0, mostSkipped).map(({ path, reason }) => ({ path: shownPath(path), reason }))),
    meanwhile: unlessEmpty(foreign.slice(0, mostFiles).map(shownPath)),
    inexact: doubts.length + sharers.size > 0 || undefined,
    warnings: unlessEmpty(warnings),
  };
}

export function changedMeanwhile(foreign: RawPath[], when = "meanwhile"): Warning[] {
  const message = `Changes made ${when} by something else, such as you, a hook or a background job, are left out: ${someOf(foreign.map(shownPath), mostNamed)}.`;
  return foreign.length > 0 ? [{ code: "CHANGED_MEANWHILE", message }] : [];
}

const whySkipped: Record<Skipped["reason"], string> = {
  tooLarge: "as larger than checkpoints.maxFile",
  unreadable: "as unreadable",
  repository: "as another repository's",
  ignored: "as ignored by git before or after",
};

export function patchOf(
  { git, from, to }: Comparison,
  paths: string[],
  start: number,
  length: number,
): Promise<Buffer> {
  const args = [...diffTree, "--patch", "--binary", from, to, "--", ...paths];
  return git.with({ settings: ["core.quotePath=false"] }).bytes(args, { range: { start, length } });
}

export function asContent(bytes: Buffer): Content {
  return isUtf8(bytes) && !bytes.includes(0) ? { text: bytes.toString() } : { base64: bytes.toString("base64") };
}

/** A path as the user gave it, made relative to the root. `checkouts` are the root and those with the same layout. */
export function fromRoot(path: string, checkouts: string[], cwd?: string): string {
  const holderOf = (place: string): string | undefined => checkouts.find((checkout) => isWithin(place, checkout));
  const full = normalize(cwd && !isAbsolute(path) && holderOf(cwd) ? `${cwd}/${path}` : path);
  const holder = holderOf(full);
  const inside = (holder ? relative(holder, full) || "." : full).replace(/(.)\/$/, "$1");
  if (!isAbsolute(inside) && !isWithin(inside, "..") && !inside.includes("\0")) return inside;
  throw new AgentdError("INVALID_PARAMS", `${path} is not in ${checkouts[0]}. Give a path from that folder.`);
}

export function someOf(names: string[], most = 5): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
