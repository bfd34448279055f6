import { Family } from "../../base/processes/family.ts";
import { identityOf, processTable } from "../../base/processes/table.ts";
import { hasProcFs } from "../../base/system.ts";
import type { ExitEntry, ProcessEntry, ProcessRequests } from "../../link/link.ts";
import type { RunFolder } from "../../link/run-folder.ts";
import type { Answers } from "./answers.ts";
import { Census } from "./census.ts";
import { Journal } from "./journal.ts";

export type Ending = Omit<ExitEntry, "type" | "lost">;

/** What every runner does, whatever its transport: it keeps the journal, and sees the agent's family to its end. */
export class Host<Entry> {
  readonly journal: Journal<Entry | ProcessEntry>;
  /** Resolves once `exited` is safe, and the runner may go. */
  readonly finished: Promise<void>;
  private finish: () => void = () => {};
  private family: Family;
  private stopSignal: NodeJS.Signals = "SIGTERM";
  private familyEnded: Promise<void> | undefined;
  private exiting = false;

  constructor(
    private readonly folder: RunFolder,
    secrets: readonly string[],
  ) {
    this.journal = new Journal(folder.journal, undefined, secrets);
    this.family = new Family(folder.dir, undefined, true);
    this.finished = new Promise((resolve) => {
      this.finish = resolve;
    });
  }

  /** Whether the agent has been told to end, or has ended. */
  get stopping(): boolean {
    return this.familyEnded !== undefined;
  }

  /** `stopSignal` is how this agent is gently asked to end. */
  spawned(pid: number, stopSignal: NodeJS.Signals = "SIGTERM"): void {
    const agent = identityOf(processTable.findSync(pid));
    this.family = new Family(this.folder.dir, agent, true);
    this.stopSignal = stopSignal;
    this.journal.append({ type: "spawned", pid });
    if (!hasProcFs) {
      const census = new Census(this.family, this.folder);
      this.journal.onGrowth(() => this.stopping || census.stir());
    }
    try {
      if (agent) this.folder.remember("agent", agent);
    } catch {
      // On a full disk, the mark in its environment still finds it.
    }
  }

  /** Ends the agent and its descendants, gently and then by force. */
  stop(): Promise<void> {
    this.familyEnded ??= this.family.end(this.stopSignal);
    return this.familyEnded;
  }

  /** Ends whatever still runs, writes the last entry and lets the runner go. The first call decides. */
  exited(ending: Ending | (() => Ending)): void {
    if (this.exiting) return;
    this.exiting = true;
    void this.stop().then(async () => {
      this.journal.append({ type: "exited", ...(typeof ending === "function" ? ending() : ending) });
      this.journal.seal();
      await this.journal.safe();
      this.finish();
    });
  }

  readonly requests: Answers<ProcessRequests> = {
    stop: () => {
      void this.stop();
      return {};
    },
    endCommands: async ({ assignment, since }) => {
      await this.family.endCommands(assignment, since);
      return {};
    },
    descendants: async () => {
      const [rows, commands] = [await this.family.descendants(), await processTable.commands()];
      return {
        processes: rows.map(({ pid, parent, startedAt }) => ({
          pid,
          parent,
          startedAt,
          command: commands.get(pid) ?? "",
        })),
      };
    },
  };
}
