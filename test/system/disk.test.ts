import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { needs } from "../support/needs.ts";
import { gone, isAlive } from "../support/processes.ts";
import { recorded, scriptedAgent, scriptedRecord } from "../support/scripted.ts";

const canMount = process.platform === "linux" && process.getuid() === 0;

/** An instance whose state folder is a small disk of its own. */
function onSmallDisk() {
  const instance = createInstance({ agents: [scriptedAgent()] });
  cpSync(instance.state, `${instance.state}-files`, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", instance.state]);
  onTestFinished(async () => {
    await instance.call("daemon/stop", { all: true }).catch(() => {});
    while (spawnSync("umount", ["--lazy", instance.state]).status === 0);
  });
  cpSync(`${instance.state}-files`, instance.state, { recursive: true });
  return instance;
}

async function inMidTurn(instance) {
  const { key } = await instance.start({ agent: "scripted", prompt: `until ${instance.dir}/go` });
  await instance.call("prompt/send", { thread: key, text: "queued before" });
  return instance.until(key, (thread) => thread.stateSource === "osc7501");
}

async function expectRecovered(instance, { key, pid }) {
  expect(await instance.converse(key, "afterwards")).toMatchObject({ state: "finished" });
  expect(await instance.thread(key)).toMatchObject({ pid, restarts: 0 });
  expect(scriptedRecord(instance, "prompt").map(({ text }) => text.split(" /")[0])).toEqual([
    "until",
    "queued before",
    "afterwards",
  ]);
  const events = await instance.events();
  expect(events.filter(({ type }) => type === "prompt.finished")).toHaveLength(3);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
}

/** A thread whose agent takes each byte that comes free. */
async function fillingTheDisk(instance) {
  const filler = join(instance.state, "filler");
  const script = instance.write("fill.sh", `while :; do cat /dev/zero >> ${filler} 2>/dev/null; sleep 0.01; done`);
  const thread = await instance.start({ agent: "scripted", prompt: "hello" });
  await instance.until(thread.key, ({ lastTurn }) => lastTurn);
  await instance.call("prompt/send", { thread: thread.key, text: `sh ${script}` });
  await expect.poll(() => statfsSync(instance.state).bavail).toBe(0);
  await fillLog(instance, thread);
  return { ...thread, filler };
}

/** The write-ahead log may have room of its own. */
async function fillLog(instance, thread) {
  const rename = (n) => instance.call("thread/rename", { thread: thread.key, title: `title ${n}` });
  await expect(async () => {
    for (let n = 0; ; n++) await rename(n);
  }).rejects.toMatchObject({ code: "STORAGE_FAILED" });
}

needs(canMount, "root on Linux, to mount a small disk");

describe("a thread that fills the disk", () => {
  test("is ended by stop, and is on record as stopped", async () => {
    const instance = onSmallDisk();
    const { key, pid } = await fillingTheDisk(instance);
    expect(await instance.json(["stop", key])).toMatchObject({ state: "stopped", stopReason: "user" });
    expect(isAlive(pid)).toBe(false);
  });

  test("is ended and removed by delete", async () => {
    const instance = onSmallDisk();
    const { key, pid } = await fillingTheDisk(instance);
    await instance.call("thread/delete", { thread: key });
    expect(isAlive(pid)).toBe(false);
    expect(await instance.json(["list"])).toEqual([]);
  });

  test("is ended by daemon stop --all, and stays stopped though there was no room to say so", async () => {
    const instance = onSmallDisk();
    await instance.call("daemon/status");
    rmSync(join(instance.state, "reserve"), { force: true });
    const { key, pid, filler } = await fillingTheDisk(instance);
    await gone((await instance.json(["daemon", "stop", "--all"])).pid);
    expect(isAlive(pid)).toBe(false);
    rmSync(filler);
    expect(await instance.until(key, "stopped")).toMatchObject({ stopReason: "user", restarts: 0 });
  });
});

describe("the state folder", () => {
  test("on a full disk refuses new work clearly, harms no agent, and recovers with the space", async () => {
    const instance = onSmallDisk();
    const thread = await inMidTurn(instance);
    const filler = join(instance.state, "filler");
    spawnSync("dd", ["if=/dev/zero", `of=${filler}`, "bs=4k"]);

    for (const args of [
      ["send", thread.key, "x".repeat(100_000)],
      ["new", "-d", "-a", "scripted", "hi"],
    ]) {
      expect(await instance.ctl(args)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/Cannot write .*Free some space/),
      });
    }
    instance.write("go", "");
    await recorded(instance, "turnEnded");
    expect(await instance.json(["list"])).toMatchObject([{ key: thread.key, pid: thread.pid }]);

    rmSync(filler);
    await expectRecovered(instance, thread);
  });

  test("loses nothing with a daemon that is killed while its changes wait for room", async () => {
    const instance = onSmallDisk();
    const thread = await inMidTurn(instance);
    const filler = join(instance.state, "filler");
    spawnSync("dd", ["if=/dev/zero", `of=${filler}`, "bs=4k"]);
    await fillLog(instance, thread);
    instance.write("go", "");
    await recorded(instance, "turnEnded");
    // Looking at a thread is one of the changes that wait.
    const person = await instance.connect({ reconnect: false });
    await person.request("terminal/attach", { thread: thread.key });
    await instance.killDaemon();

    rmSync(filler);
    await expectRecovered(instance, thread);
  });

  test("when read-only keeps a daemon from starting, and says so, while agents go on", async () => {
    const instance = onSmallDisk();
    const thread = await inMidTurn(instance);
    const { pid } = await instance.json(["daemon", "stop"]);
    await gone(pid);
    execFileSync("mount", ["--bind", "-o", "ro", instance.state, instance.state]);

    expect(await instance.ctl(["list"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot write .*read-only.*writable/),
    });
    instance.write("go", "");
    await recorded(instance, "turnEnded");
    expect(isAlive(thread.pid)).toBe(true);

    execFileSync("umount", [instance.state]);
    await expectRecovered(instance, thread);
  });
});
