import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The end of a process that is not our child comes with no event, so this one asks. */
export async function gone(pid, timeout = 30_000) {
  const deadline = Date.now() + timeout;
  while (isAlive(pid)) {
    if (Date.now() > deadline) throw new Error(`Process ${pid} is still running`);
    await delay(10);
  }
}

/** The nearest ancestor of a process whose command line holds a text. */
export function parentOf(pid, text) {
  const ps = (field, of) => execFileSync("ps", ["-ww", "-o", `${field}=`, "-p", String(of)], { encoding: "utf8" });
  const parent = Number(ps("ppid", pid));
  if (parent <= 1 || parent === process.pid) throw new Error(`No ancestor of ${pid} runs ${text}`);
  return ps("command", parent).includes(text) ? parent : parentOf(parent, text);
}

/** The processes that have a test's own folder in their arguments or environment. */
export function processesWith(folder) {
  const all = process.platform === "linux" ? fromProc() : fromPs();
  return all.filter(({ pid, command, env }) => pid !== process.pid && `${command} ${env}`.includes(folder));
}

function fromProc() {
  return readdirSync("/proc").flatMap((name) => {
    if (!/^\d+$/.test(name)) return [];
    try {
      const read = (file) => readFileSync(`/proc/${name}/${file}`, "utf8").replaceAll("\0", " ");
      return [{ pid: Number(name), command: read("cmdline"), env: read("environ") }];
    } catch {
      return [];
    }
  });
}

function fromPs() {
  const lines = execFileSync("ps", ["-axEww", "-o", "pid=,command="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => ({ pid: Number.parseInt(line, 10), command: line, env: "" }));
}
