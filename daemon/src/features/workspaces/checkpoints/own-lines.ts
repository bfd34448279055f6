// Tells a turn's lines from others' in one file, by making the edits in the agent's record once more.

import { createHash } from "node:crypto";
import type { Diff } from "@agentd/protocol";
import { applyPatch } from "diff";
import { applied, conflict, type Edit, type Entry, isRegular } from "./edits.ts";
import type { Shadow } from "./shadow.ts";

/** The edits that a turn's record has for one file, oldest first. */
export interface Recorded {
  diffs: Diff[];
  /** Nothing else of the turn's can have changed the file. */
  isAll: boolean;
}

const largestBytes = 1024 * 1024;

/**
 * The file as the turn left it, less the recorded edits: `before` itself where those are all that happened to it.
 * Undefined where that cannot be told.
 */
export async function withoutOwnLines(
  shadow: Shadow,
  { path, before, after }: Edit,
  { diffs, isAll }: Recorded,
): Promise<{ id: string | undefined } | undefined> {
  if (!isRegular(after)) return isAll ? { id: before?.id } : undefined;
  // No edit tool changes a mode.
  if (before && before.mode !== after.mode) return undefined;
  const own = await replayed(shadow, before, diffs);
  if (own && isContentOf(after, own)) return { id: before?.id };
  if (!own || !isAll || !isRegular(before)) return undefined;
  const id = await shadow.git.line(["hash-object", "-w", "--stdin"], own);
  const rest = await applied(shadow, { path, before: { ...after, id }, after: { ...after, id: before.id } }, after);
  return rest === conflict ? undefined : rest;
}

/** Undefined where they do not fit the file. */
async function replayed({ git }: Shadow, file: Entry | undefined, diffs: Diff[]): Promise<Buffer | undefined> {
  const range = { start: 0, length: largestBytes };
  const bytes = isRegular(file) ? await git.bytes(["cat-file", "blob", file.id], { range }) : Buffer.alloc(0);
  let text = bytes.length < largestBytes ? bytes.toString() : undefined;
  for (const diff of diffs) text = text === undefined ? undefined : withDiff(text, diff);
  return text === undefined ? undefined : Buffer.from(text);
}

function isContentOf({ id }: Entry, content: Buffer): boolean {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex") === id;
}

function withDiff(text: string, { oldText, newText, patch }: Diff): string | undefined {
  if (patch !== undefined) return patched(text, patch);
  if (!oldText) return newText;
  // A tool refuses a text that occurs twice, unless it was to replace all.
  const parts = text.split(oldText);
  const length = text.length + (parts.length - 1) * ((newText?.length ?? 0) - oldText.length);
  return parts.length > 1 && length < largestBytes ? parts.join(newText ?? "") : undefined;
}

function patched(text: string, patch: string): string | undefined {
  try {
    const result = applyPatch(text, patch);
    return result === false ? undefined : result;
  } catch {
    // It was cut short, or is in another format.
    return undefined;
  }
}
