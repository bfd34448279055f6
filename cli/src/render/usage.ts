import type { Usage } from "@agentd/protocol";
import { oneLine } from "./safe.ts";

export function usageSummary({ contextUsed, contextSize, cost }: Usage): string {
  const parts: string[] = [];
  if (contextUsed !== undefined) {
    parts.push(contextSize ? `${Math.round((100 * contextUsed) / contextSize)}% of context` : `${contextUsed} tokens`);
  }
  if (cost) parts.push(`${cost.amount.toFixed(2)} ${oneLine(cost.currency)}`);
  return parts.join(", ");
}
