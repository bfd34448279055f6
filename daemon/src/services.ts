import type { Paths, Transport } from "@agentd/protocol";
import type { Logger } from "pino";
import { AcpDriver } from "./acp/driver.ts";
import { JournalTranscripts } from "./acp/journal-transcripts.ts";
import { AgentRegistry } from "./agents/registry.ts";
import { Settings } from "./config/settings.ts";
import { EventLog } from "./events/event-log.ts";
import { Worktrees } from "./git/worktrees.ts";
import { History } from "./history/history.ts";
import { Naming } from "./naming/naming.ts";
import { Notifier } from "./notifications/notifier.ts";
import { Queue } from "./prompts/queue.ts";
import { PromptStore } from "./prompts/store.ts";
import { KeyStore } from "./secrets/keys.ts";
import { Vault } from "./secrets/vault.ts";
import type { Database } from "./store/database.ts";
import type { Driver } from "./threads/driver.ts";
import { Environments } from "./threads/environments.ts";
import { Launcher } from "./threads/launcher.ts";
import { Presence } from "./threads/presence.ts";
import { Requests } from "./threads/requests.ts";
import { Restarter } from "./threads/restarter.ts";
import { Runs } from "./threads/runs.ts";
import { Starter } from "./threads/starter.ts";
import { ThreadStore } from "./threads/store.ts";
import { Supervisor } from "./threads/supervisor.ts";
import { TerminalDriver } from "./threads/terminal/driver.ts";
import { KeyedMutex } from "./util/keyed-mutex.ts";

interface Foundations {
  paths: Paths;
  log: Logger;
  db: Database;
  events: EventLog;
}

/** The parts of the daemon. Each is given all of them, and picks in its type those that it uses. */
export interface Services extends Foundations {
  settings: Settings;
  agents: AgentRegistry;
  vault: Vault;
  keys: KeyStore;

  threads: ThreadStore;
  environments: Environments;
  presence: Presence;
  /** By thread key: what is asked of one thread is done in order. */
  locks: KeyedMutex;
  drivers: Record<Transport, Driver>;
  runs: Runs;
  launcher: Launcher;
  starter: Starter;
  supervisor: Supervisor;
  restarter: Restarter;
  requests: Requests;
  prompts: PromptStore;
  queue: Queue;

  transcripts: JournalTranscripts;
  history: History;
  naming: Naming;
  worktrees: Worktrees;
  notifier: Notifier;
}

/** Parts refer to each other, so a constructor may use only the foundations. */
export function createServices({ paths, log, db }: Omit<Foundations, "events">): Services {
  const foundations: Foundations = { paths, log, db, events: new EventLog({ db }) };
  const services = foundations as Services;
  const parts: Omit<Services, keyof Foundations> = {
    settings: new Settings(services),
    agents: new AgentRegistry(services),
    vault: new Vault(services),
    keys: new KeyStore(services),

    threads: new ThreadStore(services),
    environments: new Environments(services),
    presence: new Presence(services),
    locks: new KeyedMutex(),
    drivers: { terminal: new TerminalDriver(), acp: new AcpDriver(services) },
    runs: new Runs(services),
    launcher: new Launcher(services),
    starter: new Starter(services),
    supervisor: new Supervisor(services),
    restarter: new Restarter(services),
    requests: new Requests(services),
    prompts: new PromptStore(services),
    queue: new Queue(services),

    transcripts: new JournalTranscripts(services),
    history: new History(services),
    naming: new Naming(services),
    worktrees: new Worktrees(services),
    notifier: new Notifier(services),
  };
  return Object.assign(services, parts);
}
