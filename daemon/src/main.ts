import { join } from "node:path";
import type { AgentdEvent, Paths, Warning } from "@agentd/protocol";
import { version } from "@agentd/protocol";
import type { Logger } from "pino";
import { AgentRegistry } from "./agents/registry.ts";
import { syncedBeforeReply } from "./api/durable.ts";
import type { Handlers } from "./api/handler.ts";
import { agentHandlers } from "./api/handlers/agents.ts";
import { attemptHandlers } from "./api/handlers/attempts.ts";
import { changeHandlers } from "./api/handlers/changes.ts";
import { daemonHandlers } from "./api/handlers/daemon.ts";
import { eventHandlers } from "./api/handlers/events.ts";
import { historyHandlers } from "./api/handlers/history.ts";
import { installHandlers } from "./api/handlers/installs.ts";
import { keyHandlers } from "./api/handlers/keys.ts";
import { landingHandlers } from "./api/handlers/landing.ts";
import { modeHandlers } from "./api/handlers/modes.ts";
import { projectHandlers } from "./api/handlers/projects.ts";
import { promptHandlers } from "./api/handlers/prompts.ts";
import { ruleHandlers } from "./api/handlers/rules.ts";
import { scheduleHandlers } from "./api/handlers/schedules.ts";
import { terminalHandlers } from "./api/handlers/terminal.ts";
import { threadHandlers } from "./api/handlers/threads.ts";
import { turnHandlers } from "./api/handlers/turns.ts";
import { usageHandlers } from "./api/handlers/usage.ts";
import { reclaimSockets } from "./api/home.ts";
import { RpcServer } from "./api/server.ts";
import { callingOffResumes } from "./api/user-actions.ts";
import { heedingEnclosingThreads } from "./api/within-threads.ts";
import { ensurePrivateFolder } from "./base/files.ts";
import { KeyedMutex } from "./base/keyed-mutex.ts";
import { AcpDriver } from "./drivers/acp/driver.ts";
import { TerminalDriver } from "./drivers/terminal/driver.ts";
import { Family } from "./features/children/family.ts";
import { Results } from "./features/children/results.ts";
import { Forks } from "./features/forks/forks.ts";
import { handOver } from "./features/forks/hand-over.ts";
import { progressOn } from "./features/history/conversation/progress.ts";
import { History } from "./features/history/history.ts";
import { historyPlug } from "./features/history/plug.ts";
import { Naming } from "./features/naming/naming.ts";
import { namingPlug } from "./features/naming/plug.ts";
import { Notifier } from "./features/notifications/notifier.ts";
import { Projects } from "./features/projects/projects.ts";
import { Answerer } from "./features/rules/answerer.ts";
import { Hindsight } from "./features/rules/hindsight.ts";
import { Rulebook } from "./features/rules/rulebook.ts";
import { Scheduler } from "./features/schedules/scheduler.ts";
import { Schedules } from "./features/schedules/schedules.ts";
import { TimedPrompts } from "./features/schedules/timed-prompts.ts";
import { Accounts } from "./features/usage/accounts.ts";
import { Budgets } from "./features/usage/budgets.ts";
import { Checkpoints } from "./features/workspaces/checkpoints/checkpoints.ts";
import { Landing } from "./features/workspaces/landing/landing.ts";
import { worktreePlug } from "./features/workspaces/plug.ts";
import { Worktrees } from "./features/workspaces/worktrees.ts";
import type { Drivers } from "./runs/driver.ts";
import { Environments } from "./runs/environments.ts";
import { Runs } from "./runs/runs.ts";
import { KeyStore } from "./settings/secrets/keys.ts";
import { Vault } from "./settings/secrets/vault.ts";
import { Settings } from "./settings/settings.ts";
import { AcpConversations } from "./store/acp-conversations.ts";
import { CheckpointStore } from "./store/checkpoints.ts";
import type { Database } from "./store/database.ts";
import { DiscoveryStore } from "./store/discovery-store.ts";
import { EventLog } from "./store/event-log.ts";
import { HoldStore } from "./store/holds.ts";
import { OfferStore } from "./store/offers.ts";
import { ProjectViews } from "./store/project-views.ts";
import { PromptStore } from "./store/prompts.ts";
import { RequestStore } from "./store/requests.ts";
import { RunStore } from "./store/runs.ts";
import { Backups } from "./store/safety/backups.ts";
import { catchUpWithLedger } from "./store/safety/catch-up.ts";
import { Ledger } from "./store/safety/ledger.ts";
import type { Reserve } from "./store/safety/reserve.ts";
import { ScheduleStore } from "./store/schedules.ts";
import { ThreadQueries } from "./store/thread-queries.ts";
import { ThreadStore } from "./store/thread-store.ts";
import { TranscriptTies } from "./store/transcript-ties.ts";
import { TurnStore } from "./store/turns.ts";
import { WorktreeStore } from "./store/worktrees.ts";
import { capabilitiesOf } from "./threads/capabilities.ts";
import { ThreadFinder } from "./threads/finder.ts";
import { Hooks } from "./threads/hooks.ts";
import { Launcher } from "./threads/launch/launcher.ts";
import { Starter } from "./threads/launch/starter.ts";
import { watchDeadlines } from "./threads/lifecycle/deadlines.ts";
import { settleExit } from "./threads/lifecycle/exits.ts";
import { watchIdleness } from "./threads/lifecycle/idle-timer.ts";
import { keepLifeline } from "./threads/lifecycle/lifeline.ts";
import { ThreadObserver } from "./threads/lifecycle/observer.ts";
import { recover } from "./threads/lifecycle/recovery.ts";
import { Restarter } from "./threads/lifecycle/restarter.ts";
import { Resumer } from "./threads/lifecycle/resumer.ts";
import { Retrier } from "./threads/lifecycle/retrier.ts";
import { Supervisor } from "./threads/lifecycle/supervisor.ts";
import { tracesPlug } from "./threads/lifecycle/traces.ts";
import { Permissions } from "./threads/permissions.ts";
import { Presence } from "./threads/presence.ts";
import { Decisions } from "./threads/turns/decisions.ts";
import { Failures } from "./threads/turns/failures.ts";
import { Queue } from "./threads/turns/queue.ts";
import { Replies } from "./threads/turns/replies.ts";

// Builds each part from the parts that it needs, in the order of the layers, and then starts them.

interface Foundations {
  paths: Paths;
  log: Logger;
  db: Database;
  reserve: Reserve;
  startUpWarnings: Warning[];
  quit(): void;
}

/** Resolves, once the daemon serves its socket, to the function that ends it. Threads go on without it. */
export async function startDaemon({
  paths,
  log,
  db,
  reserve,
  startUpWarnings,
  quit,
}: Foundations): Promise<() => Promise<void>> {
  const events = new EventLog({ db });
  const queries = new ThreadQueries(db);
  const conversations = new AcpConversations(db);
  const turns = new TurnStore({ db, events, conversations });
  const requests = new RequestStore({ db, events });
  const holds = new HoldStore(db);
  const offers = new OfferStore(db);
  const rows = new RunStore(db);
  const backups = new Backups({ db, events, log });
  const ledger = new Ledger(join(paths.state, "ledger"), log);

  const settings = new Settings({ paths, log, db, events });
  const vault = new Vault({ paths, log });
  const keys = new KeyStore({ db, events, vault });
  const agents = new AgentRegistry({ paths, log, db, events, settings, usersOf: (id) => queries.usersOf(id) });
  const environments = new Environments({ db, paths, vault, keys, agents });
  const drivers: Drivers = {
    terminal: new TerminalDriver({ threads: queries, offers }),
    acp: new AcpDriver({ log, keys, threads: queries, conversations, offers }),
  };

  const threads = new ThreadStore({
    db,
    events,
    turns,
    requests,
    capabilitiesOf: (thread) => capabilitiesOf(thread, agents.find(thread.agent), drivers),
  });
  const prompts = new PromptStore({ db, events, threads });
  const hooks = new Hooks({ db, log });
  hooks.add({ beforeDelete: async () => void reserve.makeRoom() });
  const finder = new ThreadFinder({ threads, hooks });
  const presence = new Presence({ threads, log });
  const locks = new KeyedMutex();
  const failures = new Failures({ settings, threads, prompts, turns, holds });
  const observed = { failures, db, threads, prompts, turns, requests, holds, environments, presence, hooks };
  const runs = new Runs({
    ...{ paths, log, db, rows, reserve, threads, prompts, agents, keys, environments, drivers },
    observerFor: (run, at) => new ThreadObserver(observed, run, at),
    exited: (run, exit) => settleExit({ ...observed, settings }, run, exit),
  });
  const launcher = new Launcher({
    events,
    failures,
    db,
    paths,
    settings,
    agents,
    keys,
    threads,
    prompts,
    environments,
    drivers,
    runs,
    hooks,
  });
  const starter = new Starter({ settings, agents, keys, environments, drivers, locks, launcher, hooks });
  const supervisor = new Supervisor({ agents, threads, prompts, environments, drivers, runs, locks, launcher, hooks });
  const permissions = new Permissions({ settings, agents, environments, supervisor });
  const restarter = new Restarter({
    log,
    events,
    settings,
    threads,
    environments,
    drivers,
    locks,
    launcher,
    supervisor,
  });
  const queue = new Queue({ log, events, threads, prompts, holds, runs, hooks });
  const decisions = new Decisions({ requests, prompts, turns, runs, hooks });
  const replies = new Replies({ agents, threads, turns, runs, hooks });

  const projects = new Projects({ db, events, views: new ProjectViews(db) });
  const worktrees = new Worktrees({ paths, log, made: new WorktreeStore(db), threads, settings, environments, keys });
  const spans = new CheckpointStore(db);
  const checkpoints = new Checkpoints({
    ...{ paths, log, events, settings, agents, environments, threads, turns, spans },
    callsIn: (thread, turn) => history.callsIn(thread, turn),
    commandsEnded: (key) => decisions.commandsEnded(key),
  });
  hooks.add(checkpoints.plug);
  const family = new Family({ settings, agents, threads, permissions });
  hooks.add(family.plug);
  hooks.add(worktreePlug({ worktrees, threads }));
  const retiring = { threads, locks, launcher, supervisor, hooks, worktrees };
  const landing = new Landing({ ...retiring, keys, holds, environments });
  const history: History = new History({
    db,
    backups,
    log,
    paths,
    events,
    settings,
    agents,
    keys,
    threads,
    prompts,
    turns,
    conversations,
    found: new DiscoveryStore(db),
    ties: new TranscriptTies(db),
    environments,
    runs,
  });
  hooks.add(tracesPlug({ backups, ledger }));
  hooks.add(historyPlug({ db, history }));
  const forks = new Forks({
    ...{ paths, keys, agents, threads, turns, environments, runs },
    ...{ starter, supervisor, permissions, history, turnEnds: checkpoints.turnEnds },
  });
  const retrier = new Retrier({
    ...{ agents, threads, prompts, turns, supervisor, failures },
    progressOn: (thread, prompt) => progressOn(history, thread, prompt),
  });
  const accounts = new Accounts({ settings, threads, turns, history });
  const budgets = new Budgets({ log, events, settings, agents, threads, holds, accounts });
  hooks.add(budgets.plug);
  const resumer = new Resumer({
    log,
    events,
    settings,
    threads,
    decisions,
    failures,
    retrier,
    handOver: (order) => handOver({ agents, threads, prompts, supervisor, failures, forks, budgets }, order),
  });
  const results = new Results({ log, events, threads, prompts, turns, replies, queue, supervisor, failures, family });
  hooks.add(results.plug);
  const naming = new Naming({ log, settings, agents, environments, keys });
  hooks.add(namingPlug({ naming, threads, log }));
  const rulebook = new Rulebook({ paths, log, events });
  const answerer = new Answerer({ log, events, threads, decisions, rulebook });
  hooks.add(answerer.plug);
  const scheduleStore = new ScheduleStore(db, ledger);
  const scheduler = new Scheduler({ log, events, vault, store: scheduleStore, threads, starter });
  const schedules = new Schedules({ store: scheduleStore, vault, starter, scheduler });
  const timedPrompts = new TimedPrompts({ log, events, threads, prompts, supervisor });
  const notifier = new Notifier({ log, events, settings, threads, environments, presence });

  const server = new RpcServer(paths.socket, log);
  const handlers: Handlers = {
    ...daemonHandlers({
      ...{ db, paths, events, settings, vault, keys, agents, threads, environments, supervisor, history },
      ...{ backups, rulebook, server, startUpWarnings, quit },
    }),
    ...eventHandlers({ events, agents, threads }),
    ...threadHandlers({
      ...{ events, agents, threads, prompts, holds, environments, drivers, runs, hooks },
      ...{ finder, locks, launcher, starter, supervisor, queue, decisions, permissions, forks },
    }),
    ...promptHandlers({ db, keys, threads, prompts, finder, supervisor, queue, decisions, replies, failures, retrier }),
    ...turnHandlers({ keys, turns, requests, finder, replies }),
    ...changeHandlers({ finder, checkpoints, send: (...call) => handlers["prompt/send"](...call) }),
    ...ruleHandlers({ agents, rulebook, hindsight: new Hindsight({ requests, threads }) }),
    ...scheduleHandlers({ threads, prompts, queue, launcher, schedules }),
    ...terminalHandlers({ events, settings, threads, runs, finder, presence, supervisor }),
    ...landingHandlers({ ...retiring, prompts, environments, finder, presence, queue, landing }),
    ...attemptHandlers({
      launcher,
      agents,
      keys,
      threads,
      prompts,
      turns,
      environments,
      finder,
      starter,
      queue,
      checkpoints,
      naming,
      accounts,
    }),
    ...usageHandlers({ threads, turns, requests, checkpoints, finder, accounts, budgets }),
    ...modeHandlers({ threads, offers, runs, finder, environments }),
    ...historyHandlers({ log, events, agents, threads, conversations, runs, finder, presence, supervisor, history }),
    ...projectHandlers({ db, threads, finder, projects, history }),
    ...agentHandlers({ settings, keys, agents, environments }),
    ...installHandlers({ paths, log, events, agents, threads, environments }),
    ...keyHandlers({ vault, keys, agents, threads, supervisor }),
  };

  ensurePrivateFolder(runs.folder);
  await vault.start();
  settings.start();
  agents.start();
  rulebook.start();
  for (const warning of startUpWarnings) events.publish({ type: "daemon.notice", ...warning });
  events.listen((event) => logEvent(log, event));
  catchUpWithLedger({ db, log, events, ledger, threads, prompts, schedules: scheduleStore });
  notifier.start();
  checkpoints.start();
  queue.start();
  runs.followEach((run) => keepLifeline({ log, environments }, run));
  runs.followEach((run) => watchDeadlines({ log, settings, runs }, run));
  runs.followEach((run) => watchIdleness({ log, settings, drivers, presence, locks, supervisor }, run));
  await recover({ db, log, agents, threads, prompts, turns, requests, holds, environments, rows, runs });
  reserve.start();
  backups.start();
  restarter.start();
  resumer.start();
  answerer.start();
  worktrees.start();
  landing.start();
  history.start();
  budgets.start();
  results.start();
  scheduler.look();
  timedPrompts.start();
  const forUsers = callingOffResumes(handlers, { finder, failures });
  const guarded = heedingEnclosingThreads(forUsers, { threads, environments, finder, family, results });
  await server.listen(syncedBeforeReply(guarded, db), () => reclaimSockets(paths));
  log.info({ version, socket: paths.socket, threads: runs.all().length }, "Started");

  return async () => {
    restarter.close();
    resumer.close();
    scheduler.close();
    timedPrompts.close();
    await server.close();
    runs.close();
    checkpoints.close();
    await Promise.all([backups, vault, history, naming, rulebook, agents, settings].map((part) => part.close()));
    log.info("Stopped");
  };
}

function logEvent(log: Logger, event: AgentdEvent): void {
  if (event.type === "thread.notice") log.info({ key: event.key, code: event.notice.code }, event.notice.message);
  if (event.type !== "thread.updated" || !event.previousState) return;
  const { key, state, stateSource } = event.thread;
  log.info({ key, source: stateSource }, `${event.previousState} → ${state}`);
}
