import { type ExecFileException, execFile, spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import type { ProcessRow, ProcessTable } from "./rows.ts";

const columns = ["-o", "pid=,ppid=,pgid=,tpgid=,tty=,stat=,lstart="];
const showEnvironment = process.platform === "darwin" ? "-E" : "e";
/** It drops the part of a second from a start time, and on Linux from the time of the boot too. */
const earlyByMs = process.platform === "darwin" ? 999 : 1999;
const options = { encoding: "utf8", env: { TZ: "UTC" }, maxBuffer: 256 * 1024 * 1024 } as const;
const shortages = new Set<unknown>(["EAGAIN", "EMFILE", "ENFILE", "ENOMEM"]);
const shortagePauseMs = 250;

let boot: string | undefined;

/** The process table of a system without /proc, read from ps. */
export const psTable: ProcessTable = {
  boot() {
    boot ??= outputOf("/usr/sbin/sysctl", "-n", "kern.bootsessionuuid").trim();
    return boot;
  },
  all: async () => rowsIn(await ps("-A", ...columns)),
  find: async (pid) => rowsIn(await ps("-p", String(pid), ...columns))[0],
  findSync: (pid) => rowsIn(outputOf("/bin/ps", "-p", String(pid), ...columns))[0],
  commands: async () => byPid(await ps("-Aww", "-o", "pid=,command=")),
  async withVariable(rows, assignment) {
    const commands = byPid(await ps("-Aww", "-o", "pid=,command=", showEnvironment));
    return rows.filter(({ pid }) => `${commands.get(pid)} `.includes(` ${assignment} `));
  },
};

/** It does not tell a process's session, but a terminal has only one. */
function rowsIn(listing: string): ProcessRow[] {
  const lines = listing.split("\n").map((line) => line.trim().split(/\s+/));
  const leaders = new Map(
    lines.flatMap(([pid, , , , tty = "?", state]) =>
      !tty.startsWith("?") && state?.includes("s") ? [[tty, pid]] : [],
    ),
  );
  return lines.flatMap(([pid, parent, group, foregroundGroup, tty = "", state, ...date]) => {
    if (!state || state.startsWith("Z")) return [];
    const birth = date.join(" ");
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      leader: Number(leaders.get(tty) ?? group),
      foregroundGroup: Number(foregroundGroup),
      isAsleep: /^[SI]/.test(state),
      birth,
      // The latest that it can mean, so that no command is taken for one from before the agent was ready.
      startedAt: Date.parse(`${birth} UTC`) + earlyByMs,
    };
  });
}

function byPid(listing: string): Map<number, string> {
  return new Map([...listing.matchAll(/^ *(\d+) (.*)/gm)].map(([, pid, command = ""]) => [Number(pid), command]));
}

/** No answer must not pass for no processes, so it waits until the system has room for one more. */
async function ps(...args: string[]): Promise<string> {
  for (;;) {
    try {
      return (await promisify(execFile)("/bin/ps", args, options)).stdout;
    } catch (error) {
      const { code, signal, stdout = "" } = error as ExecFileException;
      // It fails where no process matches.
      if (typeof code === "number") return stdout;
      if (!signal && !shortages.has(code)) throw error;
      await delay(shortagePauseMs);
    }
  }
}

/** The same, for a caller that cannot go on without the answer. */
function outputOf(file: string, ...args: string[]): string {
  for (;;) {
    const { stdout, signal, error } = spawnSync(file, args, options);
    if (!signal && !shortages.has((error as NodeJS.ErrnoException | undefined)?.code)) return stdout ?? "";
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, shortagePauseMs);
  }
}
