import { AgentdError } from "@agentd/protocol";

export function usageError(message: string): AgentdError {
  return new AgentdError("USAGE", message);
}

/** A sentence to append to an error, or nothing where no candidate is close. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  const tolerance = typed.replace(/^-+/, "").length > 4 ? 2 : 1;
  const [closest] = candidates
    .map((candidate) => ({ candidate, distance: editDistance(typed.toLowerCase(), candidate) }))
    .filter(({ candidate, distance }) => distance <= tolerance || (typed.length > 2 && candidate.startsWith(typed)))
    .sort((a, b) => a.distance - b.distance);
  return closest ? ` Did you mean "${closest.candidate}"?` : "";
}

/** Swapping two neighbours counts as one edit, since that is the commonest slip. */
function editDistance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? 0));
  for (let i = 1; i <= a.length; i++) {
    const row: number[] = [];
    rows[i] = row;
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        at(i - 1, j) + 1,
        at(i, j - 1) + 1,
        at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? at(i - 2, j - 2) + 1 : Number.POSITIVE_INFINITY,
      );
    }
  }
  return at(a.length, b.length);
}
