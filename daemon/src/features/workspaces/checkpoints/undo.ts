import { AgentdError, isLive, type Params, type Result, type Warning } from "@agentd/protocol";
import type { AgentRegistry } from "../../../agents/registry.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import type { CheckpointStore } from "../../../store/checkpoints.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { TurnStore } from "../../../store/turns.ts";
import type { Authorship } from "./authorship.ts";
import { type Changes, isSelected, pathsIn } from "./changes.ts";
import { isWithin, rootOf } from "./checkout.ts";
import { changedMeanwhile, changesIn, type Summary, someOf, summaryOf } from "./comparison.ts";
import type { Edit } from "./edits.ts";
import { type RawPath, shownPath } from "./plumbing.ts";
import type { Recorder } from "./recorder.ts";
import { carryOut, type Direction, plan } from "./rewrite.ts";
import type { Shadows } from "./shadows.ts";
import type { Tallies } from "./tallies.ts";
import { changedByOthers, comparisonOf, editsOf, isWhole, type TurnEdits, type WholeSpan } from "./turn-comparison.ts";
import { isUnrecorded } from "./working-files.ts";

interface Deps {
  agents: AgentRegistry;
  threads: ThreadStore;
  turns: TurnStore;
  spans: CheckpointStore;
  shadows: Shadows;
  recorder: Recorder;
  authorship: Authorship;
  changes: Changes;
  tallies: Tallies;
}

type Request = Omit<Params<"turn/undo">, "thread">;

const mostNamed = 20;
const mostNotes = 5;

/** Takes one turn's edits out of the working files, or puts them back, and leaves all other edits as they are. */
export class Undo {
  private readonly inOrder = new KeyedMutex();

  constructor(private readonly deps: Deps) {}

  run(direction: Direction, thread: ThreadRecord, request: Request): Promise<Result<"turn/undo">> {
    const { tallies } = this.deps;
    return this.inOrder.run(thread.key, async () => {
      await tallies.update(thread.key);
      const span = await this.choose(direction, thread, request.turn);
      const result = await this.reverse(direction, thread, span, request);
      if (!request.dryRun) await tallies.update(thread.key);
      const passed = direction === "undo" && request.turn === undefined ? this.passedOver(thread.key, span.turn) : [];
      return passed.length > 0 ? { ...result, warnings: [...(result.warnings ?? []), ...passed] } : result;
    });
  }

  private async choose(direction: Direction, thread: ThreadRecord, turn: number | undefined): Promise<WholeSpan> {
    const { changes, turns, threads } = this.deps;
    const { key } = thread;
    if (threads.get(key).turn) throw busy(key);
    if (turn !== undefined) {
      const span = await changes.spanOf(thread, turn);
      if (!isWhole(span)) throw busy(key);
      if ((direction === "redo") === (span.undone !== undefined)) return span;
      throw nothingToDo(
        `Turn ${turn} of ${key} ${span.undone ? 'is undone already. "agentctl redo" brings it back' : "is not undone"}.`,
      );
    }
    const spans = (await changes.spansOf(thread)).recorded.filter(isWhole);
    if (direction === "redo") {
      const span = spans.toSorted((a, b) => (a.undone?.at ?? 0) - (b.undone?.at ?? 0)).at(-1);
      if (span?.undone) return span;
      throw nothingToDo(`No turn of ${key} is undone.`);
    }
    // One whose changes are unknown is not passed over for an earlier one.
    const last = turns.of(key).findLast(({ changes }) => !changes || (changes.files > 0 && !changes.undone));
    for (const span of spans.filter(({ turn = 0, undone }) => !undone && turn > (last?.number ?? 0)))
      await this.assertNothingUnrecorded(key, span);
    if (last) return this.choose(direction, thread, last.number);
    throw nothingToDo(
      `${key} has no turn left that changed files. Files that git ignores are not recorded.`,
      this.passedOver(key, 0),
    );
  }

  /** Names what changed during the turns after this one, none of which has changes of its own left. */
  private passedOver(key: string, turn: number): Warning[] {
    const later = this.deps.spans.of(key).filter((span) => (span.turn ?? 0) > turn);
    const foreign = new Set(later.flatMap(changedByOthers));
    return changedMeanwhile([...foreign], turn > 0 ? "during later turns" : "during its turns");
  }

  /** Nor is a turn passed over that changed only files which were left out of its checkpoints. */
  private async assertNothingUnrecorded(key: string, span: WholeSpan): Promise<void> {
    const { shadows, recorder } = this.deps;
    const { skipped } = await shadows.use(span.root, { env: recorder.envOf(key) }, (shadow) => editsOf(shadow, span));
    const paths = skipped.filter(isUnrecorded).map(({ path }) => shownPath(path));
    if (paths.length === 0) return;
    throw nothingToDo(
      `Turn ${span.turn} of ${key} changed only ${someOf(paths)}, which could not be recorded. --turn undoes an earlier one.`,
    );
  }

  private async reverse(
    direction: Direction,
    thread: ThreadRecord,
    { root, id, turn, others = [] }: WholeSpan,
    { keep, cwd, dryRun }: Request,
  ): Promise<Result<"turn/undo">> {
    const { shadows, recorder, authorship, spans, threads } = this.deps;
    const { key } = thread;
    if ((await rootOf(root)) !== root) {
      throw new AgentdError("DIRECTORY_NOT_FOUND", `Turn ${turn} ran in ${root}, which is no longer a checkout.`);
    }
    await Promise.all([...spans.unfinishedIn(root), ...others].map(({ thread }) => authorship.catchUp(thread)));
    return shadows.use(root, { env: recorder.envOf(key) }, async (shadow) => {
      await this.assertQuiet(root);
      const span = spans.find(id);
      if (!span || !isWhole(span)) throw nothingToDo(`The checkpoints of turn ${turn} have just expired.`);
      const own = await editsOf(shadow, span);
      if (own.edits.length === 0)
        throw nothingToDo(`Turn ${turn} of ${key} changed no file that was recorded.`, changedMeanwhile(own.foreign));
      const kept = new Set(span.undone?.kept ?? selected(own, pathsIn(thread, root, { paths: keep, cwd })));
      const wanted = own.edits.filter(({ path }) => !kept.has(path));
      if (wanted.length === 0) throw nothingToDo(`With those files kept, nothing of turn ${turn} is left to undo.`);

      const { edits, obstacles } = await plan(shadow, direction, wanted, span.after);
      for (const { path } of wanted) {
        const sharers = own.shared.get(path);
        if (sharers)
          obstacles.set(path, `${sharers.join(" and ")} was at work at the same time, and may have changed it`);
      }
      if (obstacles.size > 0) throw obstructed(direction, key, turn, obstacles);

      const comparison = await comparisonOf(shadow, {
        ...own,
        edits,
        named: direction === "undo" ? own.named : undefined,
      });
      const summary = withUnnamed(summaryOf(comparison, await changesIn(comparison)));
      if (dryRun) return { turn, ...summary };
      const modes = new Map((await shadow.manifestOf(direction === "undo" ? span.before : span.after)).private);
      const place = await rootOf(thread.cwd).then((found) => (found === root ? thread.cwd : root));
      await carryOut(shadow, edits, comparison, { cwd: place, modes });
      threads.changing(key, () => {
        spans.update(id, { undone: direction === "undo" ? { at: Date.now(), kept: [...kept] } : undefined });
        this.remember(direction, key, turn, wanted);
      });
      return { turn, ...summary };
    });
  }

  /** A prompt that comes later waits for the shadow, and so for the undo. */
  private async assertQuiet(root: string): Promise<void> {
    const { threads, spans } = this.deps;
    const [running] = spans.unfinishedIn(root);
    if (running) throw busy(running.thread);
    for (const thread of threads.active().filter(({ cwd }) => isWithin(cwd, root))) {
      const isAboutToWork = isLive(thread) && thread.queued && spans.prepared(thread.key)?.isGate;
      const isAtWork = thread.turn || thread.state === "working" || isAboutToWork;
      if (isAtWork && (await rootOf(thread.cwd)) === root) throw busy(thread.key);
    }
  }

  /** Marks the turn, and leaves word for the agent's next prompt. */
  private remember(direction: Direction, key: string, turn: number, edits: Edit[]): void {
    const { threads, turns, agents } = this.deps;
    const { changes } = turns.find(key, turn) ?? {};
    if (changes) turns.keepChanges(key, turn, { ...changes, undone: direction === "undo" || undefined });
    const { agent, notes = [] } = threads.get(key);
    if (agents.find(agent)?.behaviour.takesCommandLines) return;
    const opposite = noteOn(direction === "undo" ? "redo" : "undo", turn, edits);
    const next = notes.includes(opposite)
      ? notes.filter((note) => note !== opposite)
      : [...notes, noteOn(direction, turn, edits)];
    threads.update(key, { notes: next.length > 0 ? next.slice(-mostNotes) : undefined });
  }
}

/** It names only files whose names no agent could take for a mention or a command. */
function noteOn(direction: Direction, turn: number, edits: Edit[]): string {
  const names = edits.map(({ path }) => path).filter((path) => /^\w[\w./-]{0,80}$|^\.[\w./-]{1,80}$/.test(path));
  const listed = names.slice(0, 5);
  const rest = edits.length - listed.length;
  const files = [...listed, ...(rest > 0 ? [`${rest} ${listed.length > 0 ? "more" : "in all"}`] : [])].join(", ");
  const done = direction === "undo" ? "undone" : "restored";
  return `Note from agentd: the user has ${done} the changes that your turn ${turn} made to these files: ${files}. Read them again before you rely on them.`;
}

function withUnnamed(summary: Summary): Summary {
  const unnamed = summary.files.filter(({ named }) => named === false).map(({ path }) => path);
  if (unnamed.length === 0) return summary;
  const message = `The edits in the agent's record do not account for all changes to ${someOf(unnamed)}. A command or a hook may have made those, or you while the turn ran; "undo --keep PATH" leaves a file out.`;
  return { ...summary, warnings: [...(summary.warnings ?? []), { code: "CHANGES_UNNAMED", message }] };
}

function selected({ edits, foreign }: TurnEdits, paths: string[]): RawPath[] {
  const all = [...edits.map(({ path }) => path), ...foreign];
  const stray = paths.filter((chosen) => !all.some((path) => isSelected(shownPath(path), [chosen])));
  if (stray.length > 0)
    throw new AgentdError("FILE_NOT_CHANGED", `That turn did not change ${someOf(stray)}. Nothing was changed.`);
  return all.filter((path) => isSelected(shownPath(path), paths));
}

function obstructed(direction: Direction, key: string, turn: number, obstacles: Map<RawPath, string>): AgentdError {
  const lines = [...obstacles].slice(0, mostNamed).map(([path, why]) => `  ${shownPath(path)}: ${why}`);
  if (obstacles.size > mostNamed) lines.push(`  and ${obstacles.size - mostNamed} more`);
  const remedy = direction === "undo" ? ", and --keep PATH undoes the rest" : "";
  return new AgentdError(
    "UNDO_CONFLICT",
    `Turn ${turn} cannot be ${direction}ne, and nothing was changed.\n${lines.join("\n")}\n"agentctl diff ${key} --turn ${turn}" shows its changes${remedy}.`,
    { turn, paths: [...obstacles.keys()].slice(0, 1000).map(shownPath) },
  );
}

function busy(key: string): AgentdError {
  return new AgentdError(
    "THREAD_BUSY",
    `${key} is at work in that checkout. Wait for it, or run "agentctl interrupt ${key}".`,
  );
}

function nothingToDo(reason: string, notes: Warning[] = []): AgentdError {
  return new AgentdError("NOTHING_TO_UNDO", [reason, ...notes.map(({ message }) => message)].join("\n"));
}
