import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { needs } from "../support/needs.ts";
import { gone } from "../support/processes.ts";
import { acpInstance, converse, idleThread, provoke } from "../support/scripted-acp.ts";
import { ClaudeTranscript } from "../support/transcripts.ts";

needs(canMountFuse(), "Linux, root and /dev/fuse");

function canMountFuse() {
  if (process.getuid() !== 0 || !existsSync("/dev/fuse")) return false;
  const trial = "exec 3<>/dev/fuse && mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead /mnt";
  return spawnSync("unshare", ["-m", "sh", "-c", trial]).status === 0;
}

/** Covers a folder with a FUSE mount that has no server, so that every call on it hangs. Returns its end. */
function kill(folder) {
  const device = openSync("/dev/fuse", "r+");
  const options = "fd=3,rootmode=40000,user_id=0,group_id=0";
  execFileSync("mount", ["-i", "-t", "fuse", "-o", options, "dead", folder], { stdio: ["ignore", 1, 2, device] });
  let isDead = true;
  const revive = () => {
    if (!isDead) return;
    isDead = false;
    closeSync(device);
    execFileSync("umount", ["--lazy", "--no-canonicalize", folder]);
  };
  onTestFinished(revive);
  return revive;
}

/** Covers a file with one whose server takes the first read and hangs, after which the reader cannot even be killed. */
function hangAtRead(file, what) {
  const device = openSync("/dev/fuse", "r+");
  const stdio = ["ignore", "pipe", 2, device];
  execFileSync("mount", ["-i", "-t", "fuse", "-o", "fd=3,rootmode=100000,user_id=0,group_id=0", "hangs", file], {
    stdio,
  });
  const server = spawn(process.execPath, [join(import.meta.dirname, "../support/hanging-file.mjs"), what], { stdio });
  closeSync(device);
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await once(server, "exit");
    execFileSync("umount", ["--lazy", "--no-canonicalize", file]);
  });
  return once(server.stdout, "data");
}

function foldersIn(parent, count) {
  const folders = Array.from({ length: count }, (_, number) => join(parent, `project${number}`));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  return folders;
}

const unreachable = { code: "PATH_UNREACHABLE", message: expect.stringContaining("does not answer") };

test("threads on a dead mount hold up no other, however many they are, and are back with it", async () => {
  const instance = acpInstance();
  const mount = join(instance.dir, "mount");
  const folders = foldersIn(mount, 60);
  for (const cwd of folders) new ClaudeTranscript(instance, { cwd }).turn("Over there");
  symlinkSync(mount, join(instance.dir, "link"));
  const away = await idleThread(instance, { cwd: folders[0] });
  await converse(instance, away, "hello");
  await instance.call("thread/stop", { thread: away });
  const listed = async () => (await instance.json(["list", "--all", "--limit", "100"])).length;
  await expect.poll(listed).toBe(61);
  const here = await idleThread(instance);
  const { ended } = await provoke(instance, here, "permission rm x");

  const revive = kill(mount);
  const starts = folders.map((cwd) =>
    instance.start({ cwd: cwd.replace("/mount/", "/link/") }).catch((error) => error),
  );
  expect(await listed()).toBe(62);
  expect(await Promise.all(starts)).toMatchObject(folders.map(() => unreachable));
  await expect(instance.call("thread/resume", { thread: away })).rejects.toMatchObject(unreachable);
  const env = { ...instance.env, PATH: `${folders[0]}:${instance.env.PATH}` };
  await expect(instance.start({ env })).rejects.toMatchObject(unreachable);
  await instance.call("thread/approve", { thread: here });
  expect(await ended()).toMatchObject({ state: "finished" });
  await idleThread(instance);

  revive();
  await expect.poll(() => instance.call("thread/resume", { thread: away }).catch(() => false)).toBeTruthy();
  expect(await converse(instance, away, "again")).toMatchObject({ state: "finished" });
});

test("an agent's home on a dead mount holds up nothing else, nor the daemon's end", async () => {
  const instance = createInstance();
  const chat = new ClaudeTranscript(instance).turn("Remember the aardvark");
  await instance.event(({ thread }) => thread?.key === chat.key);
  const { pid } = await instance.call("daemon/status");

  kill(join(instance.home, ".claude"));
  await expect(instance.call("thread/resume", { thread: chat.key })).rejects.toMatchObject(unreachable);
  expect((await instance.ctl(["list"])).stdout).toContain("Remember the aardvark");
  const { key } = await instance.start({ agent: "shell" });
  await instance.until(key, "idle");
  await instance.call("daemon/stop", { all: true });
  await gone(pid);
});

test("a daemon that starts with one agent's home on a dead mount follows the first conversation of another", async () => {
  const instance = createInstance();
  mkdirSync(join(instance.home, ".codex"));
  kill(join(instance.home, ".codex"));
  await instance.call("thread/list");
  const chat = new ClaudeTranscript(instance).turn("Remember the aardvark");
  await instance.event(({ thread }) => thread?.key === chat.key, { since: 0 });
  expect((await instance.ctl(["logs", chat.key])).stdout).toContain("aardvark");
  expect((await instance.ctl(["search", "aardvark"])).stdout).toContain("aardvark");
});

test("a dead mount inside an agent's home keeps no other conversation from being read or searched", async () => {
  const instance = createInstance();
  const [near, far] = foldersIn(instance.dir, 2);
  const here = new ClaudeTranscript(instance, { cwd: near }).turn("Remember the aardvark");
  const away = new ClaudeTranscript(instance, { cwd: far }).turn("Remember the badger");
  const found = async (query) => (await instance.ctl(["search", query])).stdout;
  await expect.poll(() => found("badger")).toContain("badger");
  await instance.stopDaemon();

  away.turn("Remember the dingo");
  here.turn("Remember the capybara");
  const revive = kill(dirname(away.path));
  expect((await instance.ctl(["logs", here.key])).stdout).toContain("capybara");
  expect(await found("capybara")).toContain("capybara");
  expect(await found("badger")).toContain("badger");
  here.turn("Remember the echidna");
  expect((await instance.ctl(["logs", here.key])).stdout).toContain("echidna");

  revive();
  await expect.poll(() => found("dingo")).toContain("dingo");
});

test.each(["all", "reads"])(
  "a server that hangs in mid-transcript (for %s) holds up no other conversation",
  async (what) => {
    const instance = createInstance();
    const here = new ClaudeTranscript(instance).turn("Remember the aardvark");
    const away = new ClaudeTranscript(instance).turn("Remember the badger");
    const found = async (query) => (await instance.ctl(["search", query])).stdout;
    await expect.poll(() => found("badger")).toContain("badger");
    await instance.stopDaemon();

    const reading = hangAtRead(away.path, what);
    await instance.call("daemon/status");
    await reading;
    here.turn("Remember the capybara");
    expect((await instance.ctl(["logs", here.key])).stdout).toContain("capybara");
    expect(await found("capybara")).toContain("capybara");
    expect(await found("badger")).toContain("badger");
  },
);
