import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { onTestFinished, vi } from "vitest";

const manager = "/lib/systemd/systemd";

function ownCgroup() {
  if (process.platform !== "linux") return undefined;
  const mount = /^\S+ (\S+) cgroup2 rw/m.exec(readFileSync("/proc/mounts", "utf8"))?.[1];
  return mount && join(mount, /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"))[1]);
}

export const canRunUserManager = process.getuid() === 0 && existsSync(manager) && ownCgroup() !== undefined;

/**
 * Runs a real `systemd --user` for an instance, and returns its systemctl. It gets a new cgroup and a mount
 * namespace of its own, so it can neither see nor move any other process of the machine.
 */
export async function startUserManager(instance) {
  const runtime = join(instance.dir, "runtime");
  const cgroup = join(ownCgroup(), basename(instance.dir));
  mkdirSync(runtime, { mode: 0o700 });
  mkdirSync(cgroup);
  for (const tool of ["systemctl", "systemd-run"]) instance.linkTool(tool);
  instance.env.XDG_RUNTIME_DIR = runtime;

  const inside = `mount -t tmpfs tmpfs /run && mkdir -p /run/systemd/system && mount -t cgroup2 none /sys/fs/cgroup &&
    exec ${manager} --user --log-target=null`;
  const script = 'echo $$ > "$0/cgroup.procs" && exec unshare --mount --cgroup sh -c "$1"';
  const env = { PATH: "/usr/bin:/bin", HOME: instance.home, XDG_RUNTIME_DIR: runtime };
  const child = spawn("/bin/sh", ["-c", script, cgroup, inside], { env, stdio: "ignore" });
  const systemctl = (...args) =>
    execFileSync("systemctl", ["--user", ...args], { env, encoding: "utf8", stdio: "pipe" });

  onTestFinished(async () => {
    await instance.call("daemon/stop", { all: true });
    child.kill("SIGTERM");
    await once(child, "exit");
    await vi.waitFor(
      () => execFileSync("find", [cgroup, "-depth", "-type", "d", "-delete"], { stdio: "pipe" }),
      10_000,
    );
  });
  await vi.waitFor(() => systemctl("show", "--property=Version"), 30_000);
  return systemctl;
}
