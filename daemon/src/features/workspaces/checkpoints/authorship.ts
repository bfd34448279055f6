import type { Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Diff } from "@agentd/protocol";
import type { Logger } from "pino";
import { hasOwnClock } from "../../../base/file-clock.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { asAbsent, entryAt, lstat, realpath } from "../../../base/user-files.ts";
import type { CheckpointStore, Verdict } from "../../../store/checkpoints.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { TurnRecord, TurnStore } from "../../../store/turns.ts";
import { type Edit, editsBetween } from "./edits.ts";
import { type Recorded, withoutOwnLines } from "./own-lines.ts";
import { onDisk, type RawPath, rawPath } from "./plumbing.ts";
import type { Recorder } from "./recorder.ts";
import type { Shadow } from "./shadow.ts";
import type { Shadows } from "./shadows.ts";
import { isWhole, type WholeSpan } from "./turn-comparison.ts";
import { foldersAbove, isUnrecorded } from "./working-files.ts";

export interface WritingCall {
  /** No later than it began, in epoch milliseconds. */
  at: number;
  /** Its edits, which name their files. */
  diffs: Diff[];
  hasSucceeded: boolean;
  /** Whether it may have changed any other file too. */
  isCommand: boolean;
}

export interface TurnCalls {
  /** Oldest first. */
  calls: WritingCall[];
  /** Whether it is certain that there were no others. */
  isWhole: boolean;
}

interface Deps {
  log: Logger;
  threads: ThreadStore;
  turns: TurnStore;
  spans: CheckpointStore;
  shadows: Shadows;
  recorder: Recorder;
  callsIn(thread: ThreadRecord, turn: TurnRecord): Promise<TurnCalls>;
}

/** The changed files as they are now. A deleted one is undefined. */
type Changed = Map<RawPath, Stats | undefined>;

/** What the record says of the changed files. */
interface Findings {
  named: Map<RawPath, Recorded>;
  foreign: RawPath[];
}

/** Some file systems keep times to the second, and an agent may note a call a moment after it has begun. */
const marginMs = 2000;
const lookedAtTogether = 256;

/** Finds, among the changes made while a turn ran, those that it cannot have made. In doubt they are its own. */
export class Authorship {
  private readonly inOrder = new KeyedMutex();

  constructor(private readonly deps: Deps) {}

  /** Takes a thread's checkpoints that are due, and gives each ended turn its verdict. No prompt waits for this. */
  async catchUp(key: string): Promise<void> {
    const { recorder, spans } = this.deps;
    await recorder.catchUp(key);
    await this.inOrder.run(key, async () => {
      for (const span of spans.of(key).filter(isWhole)) if (!span.verdict) await this.judge(span);
    });
  }

  private async judge(span: WholeSpan): Promise<void> {
    const { shadows, recorder, spans } = this.deps;
    const { root, before, after } = span;
    if (before === after) return spans.judge(span, { named: [], foreign: [] });
    const use = { env: recorder.envOf(span.thread) };
    const { edits, skipped } = await shadows.use(root, use, (shadow) => editsBetween(shadow, before, after));
    const paths = [...edits, ...skipped.filter(isUnrecorded)].map(({ path }) => path);
    const findings = await this.consultRecord(span, paths);
    // Stored while the shadow is held, so that nothing can collect the objects that it names.
    await shadows.use(root, use, async (shadow) => spans.judge(span, await verdictOf(shadow, edits, findings)));
  }

  private async consultRecord(span: WholeSpan, paths: RawPath[]): Promise<Findings> {
    const { shadows, threads, turns, log, callsIn } = this.deps;
    const { thread: key, root, until = 0 } = span;
    const unknown: Findings = { named: new Map(), foreign: [] };
    const turn = turns.find(key, span.turn);
    if (paths.length === 0 || !turn) return unknown;
    try {
      const thread = threads.get(key);
      const [changed, record] = await Promise.all([lookAt(root, paths), callsIn(thread, turn)]);
      // Its checkpoint may hold the next turn's edits, which that one's then lacks.
      const isOvertaken = Date.parse(turns.find(key, span.turn + 1)?.startedAt ?? "") <= until;
      const isWhole = record.isWhole && !isOvertaken && span.doubt !== "moved";
      const { named, calls } = await locate({ ...record, isWhole }, changed, root, thread.cwd);
      const unnamed = new Map([...changed].filter(([path]) => !named.has(path)));
      return { named, foreign: isWhole ? await outOfReach(unnamed, calls, span) : [] };
    } catch (err) {
      if (shadows.isClosed) throw err;
      log.warn({ err, key }, "Could not tell a turn's changes from others");
      return unknown;
    }
  }
}

async function verdictOf(shadow: Shadow, edits: Edit[], { named, foreign }: Findings): Promise<Verdict> {
  const verdict: Required<Verdict> = { named: [], foreign, mixed: [] };
  for (const edit of edits) {
    const recorded = named.get(edit.path);
    const rest = recorded && (await withoutOwnLines(shadow, edit, recorded));
    if (rest) verdict.named.push(edit.path);
    if (rest?.id && rest.id !== edit.before?.id) verdict.mixed.push([edit.path, rest.id]);
  }
  return verdict;
}

/** The changed files that the calls name, under whatever name. One whose file is not to be found counts as a command. */
async function locate(
  record: TurnCalls,
  changed: Changed,
  root: string,
  cwd: string,
): Promise<{ named: Findings["named"]; calls: WritingCall[] }> {
  const identityOf = (file: Stats | undefined): string | undefined => file && `${file.dev} ${file.ino}`;
  const byIdentity = new Map<string | undefined, RawPath[]>();
  for (const [path, file] of changed)
    if (file) byIdentity.set(identityOf(file), [...(byIdentity.get(identityOf(file)) ?? []), path]);
  const files = new Map<string, Set<RawPath>>();
  for (const path of new Set(record.calls.flatMap(({ diffs }) => diffs.map(({ path }) => path)))) {
    const place = resolve(cwd, path);
    const real = (path: string): Promise<string> => realpath(path).catch((error) => asAbsent(error) ?? path);
    const [file, target, folder] = await Promise.all([entryAt(place), real(place), real(dirname(place))]);
    const names = [target, join(folder, basename(place))].map((name) => rawPath(relative(root, name)));
    const found = [...names.filter((name) => changed.has(name)), ...(byIdentity.get(identityOf(file)) ?? [])];
    if (found.length > 0 || (file && isAbsolute(path))) files.set(path, new Set(found));
  }
  const calls = record.calls.map((call) => ({
    ...call,
    isCommand: call.isCommand || call.diffs.some(({ path }) => !files.has(path)),
  }));
  const isAll = record.isWhole && !calls.some(({ isCommand }) => isCommand);
  const named: Findings["named"] = new Map();
  for (const { diffs, hasSucceeded } of calls) {
    for (const diff of diffs) {
      for (const path of files.get(diff.path) ?? []) {
        const recorded = named.get(path) ?? { diffs: [], isAll };
        if (hasSucceeded) recorded.diffs.push(diff);
        named.set(path, { ...recorded, isAll: recorded.isAll && hasSucceeded });
      }
    }
  }
  return { named, calls };
}

/** Without a command that is all of them, and otherwise those that have not changed since the first began. */
async function outOfReach(unnamed: Changed, calls: WritingCall[], { root, from = 0 }: WholeSpan): Promise<RawPath[]> {
  const startOf = (some: WritingCall[]): number => Math.min(...some.map(({ at }) => at)) - marginMs;
  const [firstCall, firstCommand] = [startOf(calls), startOf(calls.filter(({ isCommand }) => isCommand))];
  if (firstCommand === Infinity) return [...unnamed.keys()];
  // A command can set a file's mtime back, but not its ctime. Only in a folder that was moved does it keep an old one.
  const seemEarly = [...unnamed].filter(([, file]) => file && from <= file.ctimeMs && file.ctimeMs < firstCommand);
  const early = await onOwnClock(root, new Map(seemEarly));
  const folders = await lookAt(root, [...new Set(early.flatMap(([path]) => foldersAbove(path)))]);
  const hasStayed = (folder: RawPath): boolean => (folders.get(folder)?.ctimeMs ?? Infinity) < firstCommand;
  return early
    .filter(([path, file]) => (file && file.ctimeMs < firstCall) || foldersAbove(path).every(hasStayed))
    .map(([path]) => path);
}

/** A clock that is behind would make a command's edit seem earlier than the command. */
async function onOwnClock(root: string, files: Changed): Promise<[RawPath, Stats | undefined][]> {
  const byDevice = new Map<number | undefined, boolean>();
  for (const [path, file] of files) {
    if (!byDevice.has(file?.dev)) byDevice.set(file?.dev, await hasOwnClock(onDisk(root, dirname(path))));
  }
  return [...files].filter(([, file]) => byDevice.get(file?.dev));
}

async function lookAt(root: string, paths: RawPath[]): Promise<Changed> {
  const found: Changed = new Map();
  for (let start = 0; start < paths.length; start += lookedAtTogether) {
    const batch = paths.slice(start, start + lookedAtTogether);
    const files = await Promise.all(batch.map((path) => lstat(onDisk(root, path)).catch(asAbsent)));
    for (const [index, path] of batch.entries()) found.set(path, files[index]);
  }
  return found;
}
