import type { Paths } from "@agentd/protocol";
import type { Logger } from "pino";
import type { AgentRegistry } from "../../../agents/registry.ts";
import type { Environments } from "../../../runs/environments.ts";
import type { Settings } from "../../../settings/settings.ts";
import type { CheckpointStore } from "../../../store/checkpoints.ts";
import type { EventLog } from "../../../store/event-log.ts";
import type { ThreadRecord } from "../../../store/thread-record.ts";
import type { ThreadStore } from "../../../store/thread-store.ts";
import type { TurnRecord, TurnStore } from "../../../store/turns.ts";
import type { Plug } from "../../../threads/hooks.ts";
import { Authorship, type TurnCalls } from "./authorship.ts";
import { Changes } from "./changes.ts";
import { Recorder } from "./recorder.ts";
import { Retention } from "./retention.ts";
import { Shadows } from "./shadows.ts";
import { Tallies } from "./tallies.ts";
import { TurnEnds } from "./turn-ends.ts";
import { Undo } from "./undo.ts";

interface Deps {
  paths: Paths;
  log: Logger;
  events: EventLog;
  settings: Settings;
  agents: AgentRegistry;
  environments: Environments;
  threads: ThreadStore;
  turns: TurnStore;
  spans: CheckpointStore;
  callsIn(thread: ThreadRecord, turn: TurnRecord): Promise<TurnCalls>;
  commandsEnded(key: string): Promise<void>;
}

const sweepEveryMs = 3_600_000;

/** Puts together the parts that record, show and undo what turns do to files, and drives them. */
export class Checkpoints {
  readonly changes: Changes;
  readonly tallies: Tallies;
  readonly undo: Undo;
  readonly turnEnds: TurnEnds;
  private readonly shadows: Shadows;
  private readonly recorder: Recorder;
  private readonly retention: Retention;

  constructor(private readonly deps: Deps) {
    const shadows = new Shadows(deps);
    const recorder = new Recorder({ ...deps, shadows });
    const authorship = new Authorship({ ...deps, shadows, recorder });
    const changes = new Changes({ ...deps, shadows, recorder, authorship });
    const tallies = new Tallies({ ...deps, shadows, recorder, changes });
    this.undo = new Undo({ ...deps, shadows, recorder, authorship, changes, tallies });
    this.turnEnds = new TurnEnds({ shadows, recorder, changes });
    this.retention = new Retention({ ...deps, shadows });
    [this.shadows, this.recorder, this.changes, this.tallies] = [shadows, recorder, changes, tallies];
  }

  get plug(): Plug {
    const { recorder, tallies, retention } = this;
    return {
      beforePrompt: (thread, env) => recorder.prepare(thread, env, true),
      // So that the checkpoint of a turn that is typed by hand has little to do.
      launchingIdle: async (thread, env) => void recorder.prepare(thread, env, false),
      turnStarted: (turn) => recorder.begin(turn),
      requestOpened: ({ thread }) => recorder.distrustPrepared(thread),
      settle: (key) => tallies.settled(key),
      beforeDelete: ({ thread }) => recorder.catchUp(thread.key),
      deleted: async ({ thread }) => {
        this.deps.spans.removePrepared(thread.key);
        await retention.free();
      },
    };
  }

  /** Before the journals are read. */
  start(): void {
    const { events, spans } = this.deps;
    const { recorder, tallies, retention } = this;
    events.listen((event) => {
      if (event.type === "turn.started") void recorder.catchUp(event.key);
      else if (event.type === "turn.ended") void tallies.update(event.key).then(() => retention.sweepIfGrown());
      else tallies.follow(event);
    });
    for (const key of spans.threadsWithWorkDue()) void tallies.update(key);
    void retention.sweep();
    setInterval(() => retention.sweep(), sweepEveryMs).unref();
  }

  close(): void {
    this.shadows.close();
  }
}
