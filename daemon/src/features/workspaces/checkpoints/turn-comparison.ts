import type { Doubt, Span } from "../../../store/checkpoints.ts";
import { type Comparison, someOf } from "./comparison.ts";
import { applied, conflict, type Edit, editsBetween, isSame, reversed, treesOf } from "./edits.ts";
import { type RawPath, shownPath } from "./plumbing.ts";
import type { Shadow } from "./shadow.ts";
import type { Skipped } from "./working-files.ts";

/** A turn with a checkpoint at each end. For one that is running, the second is of the present. */
export type WholeSpan = Span & { turn: number; root: string; before: string; after: string };

export interface TurnEdits extends Pick<Comparison, "skipped" | "doubts"> {
  edits: Edit[];
  shared: Map<RawPath, string[]>;
  foreign: RawPath[];
  named?: Set<RawPath>;
}

const doubts: Record<Doubt, string> = {
  ungated: "began before its checkpoint was taken, so its first edits may be missing",
  unwatchedStart: "began with no daemon running, so it has all edits since the checkpoint before",
  unwatchedEnd: "ended with no daemon running, so it has all edits until one started",
  overtaken: "was followed by the next before its checkpoint was taken, so it may have some of that one's edits",
  moved: "went on in another checkout, whose edits are missing",
  company: "ran beside a turn of another thread that has no checkpoint, so it may have that one's edits",
  running: "is still running, so it has all edits since it began, whoever made them",
};

export function isWhole(span: Span): span is WholeSpan {
  return span.turn !== undefined && span.before !== undefined && span.after !== undefined;
}

export async function editsOf(shadow: Shadow, span: WholeSpan): Promise<TurnEdits> {
  const shared = new Map<RawPath, string[]>();
  for (const other of span.others ?? []) {
    for (const { path } of (await ownEdits(shadow, other)).edits) addTo(shared, path, [other.thread]);
  }
  const own = await ownEdits(shadow, { ...span, foreign: span.verdict?.foreign });
  // Others' lines go on both sides.
  const mixed = new Map(span.verdict?.mixed);
  const edits = own.edits
    .map(({ before, ...edit }) => ({ ...edit, before: before && { ...before, id: mixed.get(edit.path) ?? before.id } }))
    .filter(({ before, after }) => !isSame(before, after));
  const named = new Set(span.verdict?.named);
  return { ...own, edits, shared, named, foreign: changedByOthers(span), doubts: doubtsAbout([span]) };
}

/** The files with changes that are left out of a turn's. */
export function changedByOthers({ verdict }: Span): RawPath[] {
  return [...(verdict?.foreign ?? []), ...(verdict?.mixed ?? []).map(([path]) => path)];
}

async function ownEdits(
  shadow: Shadow,
  { before, after, foreign }: { before: string; after: string; foreign?: RawPath[] },
): Promise<Pick<TurnEdits, "edits" | "skipped">> {
  const { edits, skipped } = await editsBetween(shadow, before, after);
  const others = new Set(foreign);
  const isOwn = ({ path }: Edit | Skipped): boolean => !others.has(path);
  return { edits: edits.filter(isOwn), skipped: skipped.filter(isOwn) };
}

/** The sum of what is left of some turns, oldest first, without what others did between them. */
export async function sumOf(shadow: Shadow, spans: WholeSpan[]): Promise<TurnEdits> {
  const sum = new Map<RawPath, Edit>();
  const skipped = new Map<RawPath, Skipped>();
  const shared = new Map<RawPath, string[]>();
  const [mixed, named] = [new Set<RawPath>(), new Set<RawPath>()];
  for (const span of spans) {
    const turn = await editsOf(shadow, span);
    const kept = span.undone && new Set(span.undone.kept);
    for (const file of turn.skipped) skipped.set(file.path, file);
    for (const edit of turn.edits.filter(({ path }) => kept?.has(path) ?? true)) {
      const { path } = edit;
      const earlier = sum.get(path);
      addTo(shared, path, turn.shared.get(path));
      if (!turn.named?.has(path)) named.delete(path);
      else if (!earlier) named.add(path);
      // Others' edits go on both sides, so that the lines are numbered as in the file that the thread left.
      let before = earlier ? await applied(shadow, reversed(earlier), edit.before) : edit.before;
      if (before === conflict && earlier) {
        mixed.add(path);
        before = await applied(shadow, reversed(earlier), edit.before, { force: true });
      }
      sum.set(path, { ...edit, before: before === conflict ? earlier?.before : before });
    }
  }
  const edits = [...sum.values()].filter(({ before, after }) => !isSame(before, after));
  const entangled = edits.filter(({ path }) => mixed.has(path)).map(({ path }) => shownPath(path));
  const notes = doubtsAbout(spans.filter(({ undone }) => !undone));
  if (entangled.length > 0) notes.push(`Others changed the same lines between its turns, in ${someOf(entangled)}.`);
  const foreign = [...new Set(spans.flatMap(changedByOthers))];
  return { edits, skipped: [...skipped.values()], shared, named, foreign, doubts: notes };
}

export async function comparisonOf(shadow: Shadow, { edits, ...rest }: TurnEdits): Promise<Comparison> {
  return { ...(await treesOf(shadow, edits)), root: shadow.root, ...rest };
}

export function doubtsAbout(spans: Span[]): string[] {
  return Object.entries(doubts).flatMap(([doubt, words]) => {
    const turns = spans.filter((span) => span.doubt === doubt).map(({ turn }) => String(turn));
    if (turns.length > 1) return `Turns ${someOf(turns)} are inexact: each ${words}.`;
    return turns.map((turn) => `Turn ${turn} is inexact: it ${words}.`);
  });
}

function addTo(shared: Map<RawPath, string[]>, path: RawPath, threads: string[] = []): void {
  if (threads.length > 0) shared.set(path, [...new Set([...(shared.get(path) ?? []), ...threads])]);
}
