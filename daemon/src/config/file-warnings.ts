import type { Warning } from "@agentd/protocol";
import type { Services } from "../services.ts";

/** What is wrong with one of the user's files at present. Each problem is announced once, when it appears. */
export class FileWarnings {
  current: Warning[] = [];

  constructor(private readonly deps: Pick<Services, "events" | "log">) {}

  replace(warnings: Warning[]): void {
    const announced = new Set(this.current.map(({ message }) => message));
    this.current = warnings;
    for (const warning of warnings.filter(({ message }) => !announced.has(message))) {
      this.deps.log.warn({ code: warning.code }, warning.message);
      this.deps.events.publish({ type: "daemon.notice", ...warning });
    }
  }
}
