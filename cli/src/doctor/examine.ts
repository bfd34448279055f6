import { type Agent, type Finding, messageOf, resolvePaths } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { staleDaemonNote } from "../frame/installation.ts";
import { plural } from "../render/words.ts";
import { checkGit, checkLingering, checkNode, checkPty, checkService, checkSocket } from "./machine.ts";

/** Everything that can be checked, even where the daemon does not start. */
export async function examine(cli: Cli): Promise<Finding[]> {
  const paths = resolvePaths();
  // Before the daemon starts, which would put the permissions right and hide what was wrong.
  const exposed = checkSocket(paths).filter(({ status }) => status !== "ok");
  const [pty, daemon] = await Promise.all([checkPty(), askDaemon(cli)]);
  const socket = exposed.length > 0 ? exposed : checkSocket(paths);
  return [checkNode(), pty, checkGit(), ...socket, checkService(), ...checkLingering(), ...daemon];
}

async function askDaemon(cli: Cli): Promise<Finding[]> {
  try {
    const client = await cli.client();
    const { pid, version, liveThreads } = await client.request("daemon/status");
    const message = `${version}, pid ${pid}, ${plural(liveThreads, "live thread")}`;
    const stale = staleDaemonNote(client.daemon);
    const [{ findings }, { agents }] = await Promise.all([
      client.request("daemon/check", { env: cli.env }),
      client.request("agent/list", { env: cli.env, versions: true }),
    ]);
    const ofAgent = (agent: Agent): Finding[] => [
      ...checkVersion(agent),
      ...findings.filter(({ agent: id }) => id === agent.id),
    ];
    return [
      { check: "daemon", status: stale ? "warn" : "ok", message, fix: stale },
      ...findings.filter(({ agent }) => agent === undefined),
      ...agents.flatMap(ofAgent),
    ];
  } catch (error) {
    return [{ check: "daemon", status: "fail", message: messageOf(error), fix: 'Run "agentd" to watch it start.' }];
  }
}

function checkVersion({ id, installed, version }: Agent): Finding[] {
  return installed ? [{ check: id, agent: id, status: "ok", message: version ?? "installed" }] : [];
}
