import type { IndexProgress } from "@agentd/protocol";

export function stillIndexing({ done, total }: IndexProgress): string {
  return `Still indexing conversations (${done} of ${total}), so older ones may be missing.`;
}
