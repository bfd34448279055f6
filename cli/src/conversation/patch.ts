import type { Diff } from "@agentd/protocol";
import { structuredPatch } from "diff";
import { safe } from "../render/safe.ts";

/** Comparing takes time in the square of this. */
const mostEdits = 2000;

/** A change as the lines of a unified diff, without the file headers. */
export function patchLines({ oldText = "", newText = "", patch }: Diff): string[] {
  if (patch !== undefined) {
    const lines = linesOf(safe(patch));
    return lines.slice(
      Math.max(
        0,
        lines.findIndex((line) => line.startsWith("@@")),
      ),
    );
  }
  const [before, after] = [safe(oldText), safe(newText)];
  const hunks = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: mostEdits })?.hunks;
  if (!hunks) return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)];
  return hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    // Agents often give only the edited part, of which a missing last newline says nothing.
    ...lines.filter((line) => !line.startsWith("\\")),
  ]);
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
