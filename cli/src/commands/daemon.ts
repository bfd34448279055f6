import { existsSync } from "node:fs";
import { AgentdError, resolvePaths } from "@agentd/protocol";
import { runningDaemon, stopDaemon } from "../daemon/control.ts";
import type { Cli } from "../frame/cli.ts";
import { defineCommand, flag, option } from "../frame/command.ts";
import { staleDaemonNote } from "../frame/installation.ts";
import { count } from "../frame/values.ts";
import { withSpinner } from "../render/spinner.ts";
import { fields } from "../render/table.ts";
import { timeAndAge } from "../render/time.ts";
import { homePath, plural } from "../render/words.ts";

export const daemonStart = defineCommand({
  name: "daemon start",
  summary: "Start the daemon, unless it is running",
  details: "Any command that needs the daemon does this by itself.",
  params: {},
  examples: [["agentctl daemon start", "Make sure that it runs"]],
  run: (_, cli) => startAndReport(cli, "is running"),
});

export const daemonStatus = defineCommand({
  name: "daemon status",
  summary: "Show the daemon's process and files",
  details: "It does not start the daemon, and exits 1 if none is running.",
  params: {},
  examples: [["agentctl daemon status --json | jq -r .socket", "Find the socket for an editor"]],
  async run(_, cli) {
    const client = await runningDaemon();
    if (!client)
      throw new AgentdError("DAEMON_UNAVAILABLE", 'The daemon is not running. "agentctl daemon start" starts it.');
    const status = await client.request("daemon/status");
    cli.print(status, () =>
      fields([
        ["Process", status.pid],
        ["Version", status.version],
        ["Started", timeAndAge(status.startedAt)],
        ["Live threads", status.liveThreads],
        ["Clients", status.clients],
        ["Socket", homePath(status.socket)],
        ["Configuration", homePath(status.configDir)],
        ["State", homePath(status.stateDir)],
        ["Log", homePath(status.log)],
      ]),
    );
    cli.warn(status.warnings);
    const stale = staleDaemonNote(client.daemon);
    if (stale) cli.note(stale);
  },
});

export const daemonRestart = defineCommand({
  name: "daemon restart",
  summary: "Restart the daemon; threads keep running",
  params: {},
  examples: [["agentctl daemon restart", "Move to the new code after an upgrade"]],
  async run(_, cli) {
    const client = await runningDaemon();
    if (client) await stopDaemon(client);
    await startAndReport(cli, client ? "has restarted" : "has started");
  },
});

export const daemonStop = defineCommand({
  name: "daemon stop",
  summary: "Stop the daemon; threads keep running unless --all",
  params: { all: flag("Stop every thread first") },
  examples: [["agentctl daemon stop --all", "Leave nothing running"]],
  async run({ all }, cli) {
    // Threads may have outlived an earlier daemon, and it takes a daemon to stop them.
    const client = (await runningDaemon()) ?? (all ? await cli.client() : undefined);
    if (!client) return cli.print({ stopped: false }, () => "The daemon is not running.");
    const { pid, liveThreads } = await client.request("daemon/status");
    await withSpinner("Stopping", stopDaemon(client, { all }));
    const threads = plural(liveThreads, "thread");
    cli.print({ stopped: true, pid, liveThreads: all ? 0 : liveThreads }, () => {
      if (liveThreads === 0) return "Stopped the daemon.";
      return all ? `Stopped the daemon and ${threads}.` : `Stopped the daemon, and left ${threads} running.`;
    });
  },
});

export const daemonLogs = defineCommand({
  name: "daemon logs",
  summary: "Print the daemon's log",
  params: {
    follow: flag("Keep printing new lines", "f"),
    lines: option(count(), "How many of the latest lines. Default: 100", "n"),
  },
  examples: [["agentctl daemon logs -f", "Watch what the daemon does"]],
  async run({ follow, lines = 100 }, cli) {
    const { log } = resolvePaths();
    if (!existsSync(log)) {
      throw new AgentdError("DAEMON_UNAVAILABLE", `There is no log at ${log} yet. "agentctl daemon start" begins one.`);
    }
    const { printDaemonLog } = await import("../daemon/log.ts");
    await printDaemonLog(cli, log, lines, follow);
  },
});

async function startAndReport(cli: Cli, news: string): Promise<void> {
  const status = await cli.insist("daemon/status", {});
  cli.warn(status.warnings);
  cli.print(status, () => `The daemon ${news} (pid ${status.pid}) with ${plural(status.liveThreads, "live thread")}.`);
}
