import { uptime } from "node:os";

export function isoTime(epochMs: number = Date.now()): string {
  return new Date(epochMs).toISOString();
}

export function wasBeforeBoot(epochMs: number): boolean {
  return epochMs < Date.now() - uptime() * 1000;
}
