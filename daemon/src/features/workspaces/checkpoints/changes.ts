import { AgentdError, type Params, type Result } from "@agentd/protocol";
import type { CheckpointStore, Span } from "../../../store/checkpoints.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { TurnStore } from "../../../store/turns.ts";
import type { Authorship } from "./authorship.ts";
import { compareBranch } from "./branch-comparison.ts";
import { rootOf } from "./checkout.ts";
import {
  asContent,
  type Comparison,
  changesIn,
  fromRoot,
  patchOf,
  type Summary,
  someOf,
  summaryOf,
} from "./comparison.ts";
import type { Entry } from "./edits.ts";
import { type RawPath, shownPath } from "./plumbing.ts";
import type { Recorder } from "./recorder.ts";
import type { Shadow } from "./shadow.ts";
import type { Shadows } from "./shadows.ts";
import { comparisonOf, editsOf, isWhole, sumOf, type WholeSpan } from "./turn-comparison.ts";

interface Deps {
  turns: TurnStore;
  spans: CheckpointStore;
  shadows: Shadows;
  recorder: Recorder;
  authorship: Authorship;
}

type Query<M extends "changes/list" | "changes/patch" | "changes/file"> = Omit<Params<M>, "thread">;

/** Each must fit in a message, where a control character takes six bytes. */
const pageBytes = 2 * 1024 * 1024;
const largestFileBytes = 5 * 1024 * 1024;

/** What a thread, or one turn of it, has changed. */
export class Changes {
  constructor(private readonly deps: Deps) {}

  list(thread: ThreadRecord, query: Query<"changes/list"> = {}, cancelled?: AbortSignal): Promise<Summary> {
    return this.compare(thread, query.turn, cancelled, async (comparison) => {
      const paths = pathsIn(thread, comparison.root, query);
      const isAsked = (path: RawPath): boolean => paths.length === 0 || isSelected(shownPath(path), paths);
      const skipped = comparison.skipped.filter(({ path }) => isAsked(path));
      return summaryOf(
        { ...comparison, skipped, foreign: comparison.foreign?.filter(isAsked) },
        await changesIn(comparison, paths),
      );
    });
  }

  patch(
    thread: ThreadRecord,
    query: Query<"changes/patch">,
    cancelled?: AbortSignal,
  ): Promise<Result<"changes/patch">> {
    return this.compare(thread, query.turn, cancelled, async (comparison) => {
      const version = `${comparison.from}..${comparison.to}`;
      const [, asked, offset] = /^(.*):(\d{1,15})$/.exec(query.cursor ?? `${version}:0`) ?? [];
      if (asked !== version)
        throw new AgentdError("REQUEST_STALE", "The files changed meanwhile. Ask for the diff again.");
      const bytes = await patchOf(comparison, pathsIn(thread, comparison.root, query), Number(offset), pageBytes);
      if (bytes.length < pageBytes) return { patch: asContent(bytes) };
      const page = bytes.subarray(0, bytes.lastIndexOf("\n") + 1 || pageBytes);
      return { patch: asContent(page), cursor: `${version}:${Number(offset) + page.length}` };
    });
  }

  file(thread: ThreadRecord, query: Query<"changes/file">, cancelled?: AbortSignal): Promise<Result<"changes/file">> {
    return this.compare(thread, query.turn, cancelled, async (comparison) => {
      const [path] = pathsIn(thread, comparison.root, { paths: [query.path] });
      const change = (await changesIn(comparison)).find(({ file }) => file.path === path || file.oldPath === path);
      if (!change) {
        throw new AgentdError(
          "FILE_NOT_CHANGED",
          `${path} is not among the changes. "agentctl diff --stat" lists them.`,
        );
      }
      const read = async (entry?: Entry): Promise<Result<"changes/file">["after"]> => {
        if (!entry) return undefined;
        const bytes = await contentOf(comparison, entry, largestFileBytes + 1);
        if (bytes.length <= largestFileBytes) return asContent(bytes);
        throw new AgentdError("MESSAGE_TOO_LARGE", `${path} is larger than 5 MiB. Ask for its patch instead.`);
      };
      return { before: await read(change.before), after: await read(change.after) };
    });
  }

  /** The comparison is valid only until `look` has finished. */
  async compare<T>(
    thread: ThreadRecord,
    turn: number | undefined,
    cancelled: AbortSignal | undefined,
    look: (comparison: Comparison) => Promise<T>,
  ): Promise<T> {
    const { recorder, shadows, authorship } = this.deps;
    const { key, worktree } = thread;
    const use = { env: recorder.envOf(key), cancelled };
    if (turn === undefined && worktree && (await rootOf(worktree.path)) === worktree.path) {
      return shadows.use(worktree.path, use, (shadow) => compareBranch(shadow, worktree, look));
    }
    await authorship.catchUp(key);
    if (turn !== undefined) {
      const span = await this.spanOf(thread, turn);
      return shadows.use(span.root, use, async (shadow) =>
        look(await comparisonOf(shadow, await editsOf(shadow, await this.untilNow(shadow, span)))),
      );
    }
    const { root, recorded, gaps } = await this.spansOf(thread);
    return shadows.use(root, use, async (shadow) => {
      const whole: WholeSpan[] = [];
      for (const span of recorded) whole.push(await this.untilNow(shadow, span));
      const sum = await sumOf(shadow, whole);
      return look(await comparisonOf(shadow, { ...sum, doubts: [...gaps, ...sum.doubts] }));
    });
  }

  /** Throws for a turn that has no checkpoints, with the reason. */
  async spanOf(thread: ThreadRecord, turn: number): Promise<Span & { root: string }> {
    const { key } = thread;
    const span = this.deps.spans.of(key).find((candidate) => candidate.turn === turn);
    if (span && isRecorded(span)) return span;
    if (!this.deps.turns.find(key, turn)) {
      throw new AgentdError("TURN_NOT_FOUND", `${key} has no turn ${turn}. "agentctl turns ${key}" lists them.`);
    }
    throw await this.noCheckpoint(thread, `Turn ${turn} of ${key}`, span);
  }

  /** The turns that were recorded in the thread's latest checkout, and a word on those that were not. */
  async spansOf(thread: ThreadRecord): Promise<{ root: string; recorded: Span[]; gaps: string[] }> {
    const { spans, turns, recorder } = this.deps;
    const { key, cwd } = thread;
    const all = spans.of(key);
    const numbers = turns.of(key).map(({ number }) => number);
    const isNew = numbers.length === 0 && !thread.discovered;
    const root =
      all.findLast(isRecorded)?.root ?? (isNew && (await recorder.checkoutOf(cwd, recorder.envOf(key))).root);
    if (!root) throw await this.noCheckpoint(thread, key, all.at(-1));
    const recorded = all.filter((span) => isRecorded(span) && span.root === root);
    const known = new Set(recorded.map(({ turn }) => turn));
    const missing = numbers.filter((number) => !known.has(number)).map(String);
    const subject = missing.length > 1 ? `Turns ${someOf(missing)} are` : `Turn ${missing} is`;
    return {
      root,
      recorded,
      gaps: missing.length > 0 ? [`${subject} left out, for lack of a checkpoint in ${root}.`] : [],
    };
  }

  /** A turn that is running, as far as it has come. */
  private async untilNow(shadow: Shadow, span: Span): Promise<WholeSpan> {
    if (isWhole(span)) return span;
    const after = await shadow.record();
    const running = this.deps.spans.overlapping({ ...span, until: Date.now() }).filter(({ until }) => !until);
    const others = running.flatMap(({ thread, before }) => (before ? { thread, before, after } : []));
    return { doubt: "running", ...span, after, others: [...(span.others ?? []), ...others] } as WholeSpan;
  }

  private async noCheckpoint({ key, cwd }: ThreadRecord, subject: string, span?: Span): Promise<AgentdError> {
    const { recorder } = this.deps;
    const checkout = await recorder.checkoutOf(cwd, recorder.envOf(key));
    const otherwise = "they have expired, or agentd did not record its work";
    const why = span?.problem ?? `${"why" in checkout ? checkout.why : otherwise}.`;
    return new AgentdError("NO_CHECKPOINT", `${subject} has no checkpoints: ${why}`);
  }
}

export function pathsIn(
  { worktree }: ThreadRecord,
  root: string,
  { paths = [], cwd }: Query<"changes/list">,
): string[] {
  return paths.map((path) => fromRoot(path, worktree ? [root, worktree.repository] : [root], cwd));
}

export function isSelected(path: string, paths: string[]): boolean {
  return paths.some((chosen) => chosen === "." || `${path}/`.startsWith(`${chosen}/`));
}

export async function contentOf({ git }: Comparison, { mode, id }: Entry, length: number): Promise<Buffer> {
  if (mode === "160000") return Buffer.from(`Subproject commit ${id}\n`);
  return git.bytes(["cat-file", "blob", id], { range: { start: 0, length } });
}

function isRecorded(span: Span): span is Span & { root: string } {
  return span.before !== undefined && span.problem === undefined;
}
