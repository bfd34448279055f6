import { AgentdError } from "@agentd/protocol";
import leven from "leven";

export function usageError(message: string): AgentdError {
  return new AgentdError("USAGE", message);
}

/** A sentence to append to an error, or nothing where no candidate is close. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  const tolerance = typed.replace(/^-+/, "").length > 4 ? 2 : 1;
  const [closest] = candidates
    .map((candidate) => ({ candidate, distance: slips(typed.toLowerCase(), candidate) }))
    .filter(({ candidate, distance }) => distance <= tolerance || (typed.length > 2 && candidate.startsWith(typed)))
    .sort(
      (a, b) =>
        Number(b.candidate.startsWith(typed)) - Number(a.candidate.startsWith(typed)) || a.distance - b.distance,
    );
  return closest ? ` Did you mean "${closest.candidate}"?` : "";
}

/** Swapping two letters is two edits, but one slip of the fingers. */
function slips(typed: string, meant: string): number {
  const edits = leven(typed, meant);
  const letters = (word: string): string => [...word].sort().join("");
  return edits === 2 && letters(typed) === letters(meant) ? 1 : edits;
}
