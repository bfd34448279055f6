import { AgentdError } from "@agentd/protocol";
import leven from "leven";

export function usageError(message: string): AgentdError {
  return new AgentdError("USAGE", message);
}

/** A sentence to append to an error, or nothing where no candidate is close. */
export function didYouMean(typed: string, candidates: readonly string[]): string {
  const tolerance = typed.replace(/^-+/, "").length > 3 ? 2 : 1;
  const [closest] = candidates
    .map((candidate) => ({ candidate, distance: leven(typed.toLowerCase(), candidate) }))
    .filter(({ candidate, distance }) => distance <= tolerance || (typed.length > 2 && candidate.startsWith(typed)))
    .sort((a, b) => a.distance - b.distance);
  return closest ? ` Did you mean "${closest.candidate}"?` : "";
}
