import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { gone, isAlive, parentOf } from "../support/processes.ts";
import { recorded, scriptedAgent, scriptedRecord } from "../support/scripted.ts";

function withAgent(definition = {}, config = {}) {
  return createInstance({ agents: [scriptedAgent(definition)], config: { restart: { backoff: "10ms" }, ...config } });
}

async function idleThread(instance, params = {}) {
  const { key } = await instance.start({ agent: "scripted", prompt: "hello", ...params });
  return instance.until(key, (thread) => thread.state === "idle" && thread.lastTurn);
}

function relaunched(instance, { key, pid }) {
  return instance.until(key, (thread) => thread.state === "idle" && thread.pid !== pid);
}

const prompts = (instance) => scriptedRecord(instance, "prompt").map(({ text }) => text);

describe("a crash", () => {
  test("restarts the same conversation, and marks the turn as cut without sending its prompt again", async () => {
    const instance = withAgent();
    const env = { ...instance.env, COLOUR: "teal" };
    const { key, nativeId } = await instance.start({ agent: "scripted", prompt: "slow", args: ["--extra"], env });
    const working = await instance.until(
      key,
      (thread) => thread.stateSource === "osc7501" && thread.state === "working",
    );

    process.kill(working.pid, "SIGKILL");
    const thread = await relaunched(instance, working);

    expect(thread).toMatchObject({ nativeId, restarts: 1, lastTurn: { outcome: "cut" }, exit: { signal: "SIGKILL" } });
    expect(scriptedRecord(instance, "launch")[1]).toMatchObject({
      id: nativeId,
      mode: "resume",
      cwd: instance.project,
    });
    expect(scriptedRecord(instance, "launch")[1].args).toContain("--extra");
    await instance.converse(key, "env COLOUR");
    expect((await instance.call("terminal/screen", { thread: key })).text).toContain("COLOUR=teal");
    expect(prompts(instance)).toEqual(["slow", "env COLOUR"]);
  });

  test("is followed by the follow-up prompt, ahead of the queue, where that is set", async () => {
    const instance = withAgent({}, { restart: { backoff: "10ms", followUp: "go on" } });
    const { key } = await idleThread(instance);
    await instance.call("prompt/send", { thread: key, text: "crash" });
    await instance.converse(key, "next");
    expect(prompts(instance)).toEqual(["hello", "crash", "go on", "next"]);
  });

  test("fails the thread after three restarts, and a resume starts the count over", async () => {
    const instance = withAgent();
    const flag = join(instance.dir, "broken");
    const { key, pid } = await idleThread(instance, { env: { ...instance.env, SCRIPTED_CRASH_IF: flag } });
    instance.write("broken", "");
    process.kill(pid, "SIGKILL");

    const failed = await instance.until(key, "failed");
    expect(failed).toMatchObject({ restarts: 3, exit: { code: 1, reason: expect.stringContaining("3 times") } });
    expect(failed.pid).toBeUndefined();
    expect((await instance.call("thread/get", { thread: key })).lastScreen).toContain("Crashing at launch");
    expect(scriptedRecord(instance, "launch")).toHaveLength(4);

    rmSync(flag);
    await instance.call("thread/resume", { thread: key });
    expect(await instance.until(key, "idle")).toMatchObject({ restarts: 0 });
  });

  test("of the runner counts as one, and leaves no agent behind", async () => {
    const instance = withAgent();
    const before = await idleThread(instance);
    process.kill(parentOf(before.pid, "runner-terminal"), "SIGKILL");
    expect(await relaunched(instance, before)).toMatchObject({ restarts: 1 });
    expect(isAlive(before.pid)).toBe(false);
  });

  test("goes through continue without a resume template, unless another thread shares the directory", async () => {
    const instance = withAgent({ resumeTemplate: undefined, restart: "auto" });
    const first = await idleThread(instance);
    process.kill(first.pid, "SIGKILL");
    await relaunched(instance, first);
    expect(scriptedRecord(instance, "launch").map(({ mode }) => mode)).toEqual(["new", "continue"]);

    await idleThread(instance);
    await expect(instance.call("thread/restart", { thread: first.key })).rejects.toMatchObject({
      code: "THREAD_NOT_RESUMABLE",
      message: expect.stringContaining("another of its threads"),
    });
    expect((await instance.thread(first.key)).state).toBe("idle");
  });

  test("in the first seconds reruns an agent that cannot resume, and says so", async () => {
    const script = 'echo "$0" >> runs; [ "$(wc -l < runs)" -gt 1 ] || exit 3; sleep 600';
    const agents = [{ id: "once", name: "Once", commandTemplate: `sh -c '${script}' {{prompt}}` }];
    const instance = createInstance({ agents, config: { restart: { backoff: "10ms" } } });
    const { key } = await instance.start({ agent: "once", prompt: "do it" });
    await instance.event((event) => event.notice?.code === "RERUN");
    await instance.until(key, "idle");
    expect(readFileSync(join(instance.project, "runs"), "utf8")).toBe("do it\ndo it\n");
  });
});

test.each([
  ["a clean exit", "exit 0", {}, { state: "stopped", stopReason: "exited" }],
  ["Ctrl-C", "exit 130", {}, { state: "stopped", stopReason: "exited" }],
  ["a missing command", "exit 127", {}, { state: "failed", exit: { reason: expect.stringContaining("not found") } }],
  ["a crash under --no-restart", "crash 5", { restart: false }, { state: "failed", exit: { code: 5 } }],
])("%s is not restarted", async (_, prompt, params, expected) => {
  const instance = withAgent();
  const { key } = await instance.start({ agent: "scripted", prompt, ...params });
  expect(await instance.until(key, (thread) => thread.exit)).toMatchObject({ ...expected, restarts: 0 });
  expect(scriptedRecord(instance, "launch")).toHaveLength(1);
});

test("an agent that exits with 1 on Ctrl-C is not restarted, and one that shrugs it off is, after a later crash", async () => {
  const agents = [{ id: "script", commandTemplate: "cd {{cwd}} && LEVEL=1 sh -c {{prompt}}" }];
  const instance = createInstance({ agents, config: { restart: { backoff: "1h" } } });
  const exitAfter = async (onInterrupt, ...keys) => {
    const prompt = `trap '${onInterrupt}' INT; echo "$$ $LEVEL"; until read -r _; do :; done; exit 9`;
    const { key } = await instance.start({ agent: "script", prompt });
    const { pid } = await instance.until(key, "idle");
    expect((await instance.call("terminal/screen", { thread: key })).text).toBe(`${pid} 1`);
    for (const data of keys) await instance.call("terminal/keys", { thread: key, data });
    return instance.until(key, (thread) => thread.exit);
  };
  expect(await exitAfter("exit 1", "\x03")).toMatchObject({ stopReason: "exited", exit: { code: 1 } });
  expect(await exitAfter(":", "\x03", "\r")).toMatchObject({ state: "restarting", exit: { code: 9 } });
});

describe("without its daemon", () => {
  test("an agent goes on, and what happened meanwhile is published afterwards without a gap", async () => {
    const instance = withAgent();
    const { key, pid } = await idleThread(instance);
    const { prompt } = await instance.call("prompt/send", { thread: key, text: `until ${instance.dir}/go` });
    await instance.call("prompt/send", { thread: key, text: "permission rm -rf build" });
    await instance.until(key, "working");
    const since = await instance.seq();

    await instance.killDaemon();
    instance.write("go", "");
    await recorded(instance, "turnEnded", 2);

    await instance.event((event) => event.type === "prompt.finished" && event.prompt.id === prompt.id, { since });
    const waiting = await instance.until(key, "waiting");
    await instance.killDaemon();
    expect(await instance.thread(key)).toMatchObject({ pid, restarts: 0, waitingFor: waiting.waitingFor });
    await instance.call("thread/approve", { thread: key, request: waiting.waitingFor.id });
    expect(await recorded(instance, "approved")).toMatchObject([{ command: "rm -rf build" }]);
    const numbers = (await instance.events()).map(({ seq }) => seq);
    expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  });

  test("threads that die with the machine are interrupted, and resumeAll brings back only those", async () => {
    const instance = withAgent();
    const [live, stopped] = [await idleThread(instance), await idleThread(instance)];
    await instance.call("thread/stop", { thread: stopped.key });
    const runner = parentOf(live.pid, "runner-terminal");
    await instance.killDaemon();
    process.kill(runner, "SIGKILL");
    await gone(runner);

    expect(await instance.until(live.key, "stopped")).toMatchObject({ stopReason: "interrupted" });
    expect((await instance.call("thread/resumeAll")).threads).toMatchObject([{ key: live.key }]);
    await instance.until(live.key, "idle");
    expect(scriptedRecord(instance, "launch").at(-1)).toMatchObject({ id: live.nativeId, mode: "resume" });
  });
});

test("stop ends a stubborn agent and its orphaned children, and archive can be undone", async () => {
  const instance = withAgent();
  const { key, pid } = await idleThread(instance, { prompt: "stubborn" });
  await instance.converse(key, "background orphan");
  const [{ child }] = scriptedRecord(instance, "background");

  const { thread } = await instance.call("thread/archive", { thread: key });
  expect(thread).toMatchObject({
    state: "stopped",
    stopReason: "user",
    archived: true,
    capabilities: { unarchive: true },
  });
  expect([pid, child].filter(isAlive)).toEqual([]);
  expect((await instance.call("thread/unarchive", { thread: key })).thread.archived).toBe(false);

  await instance.call("thread/delete", { thread: key });
  await expect(instance.thread(key)).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
  expect(readdirSync(join(instance.state, "runs"))).toEqual([]);
});

test("a resume refreshes the environment but not HOME, and none of it is stored in the clear", async () => {
  const instance = withAgent();
  const parent = { CLAUDECODE: "1", CODEX_THREAD_ID: "x" };
  const { key } = await idleThread(instance, { env: { ...instance.env, ...parent, TOKEN: "first-secret-value" } });
  await instance.call("thread/stop", { thread: key });
  await instance.call("thread/resume", {
    thread: key,
    env: { ...instance.env, ...parent, TOKEN: "second", HOME: "/nowhere" },
  });
  for (const name of ["TOKEN", "HOME", "CLAUDECODE", "AGENTD_THREAD", "AGENTD_SOCKET"])
    await instance.converse(key, `env ${name}`);

  const { text } = await instance.call("terminal/screen", { thread: key, scrollback: true });
  const { socket } = await instance.call("daemon/status");
  const expected = [
    "TOKEN=second",
    `HOME=${instance.home}`,
    "CLAUDECODE=",
    `AGENTD_THREAD=${key}`,
    `AGENTD_SOCKET=${socket}`,
  ];
  expect(text.split("\n")).toEqual(expect.arrayContaining(expected));
  expect(instance.filesHolding("first-secret-value")).toEqual([]);
});

test("a resume that cannot work is refused, and starts nothing", async () => {
  const instance = withAgent();
  const cwd = join(instance.dir, "gone");
  mkdirSync(cwd);
  const { key } = await idleThread(instance, { cwd });
  await instance.call("thread/stop", { thread: key });
  rmSync(cwd, { recursive: true });

  const refusal = { code: "THREAD_NOT_RESUMABLE", message: expect.stringContaining(cwd) };
  await expect(instance.call("thread/resume", { thread: key })).rejects.toMatchObject(refusal);
  await expect(instance.call("prompt/send", { thread: key, text: "hi" })).rejects.toMatchObject(refusal);
  expect(await instance.thread(key)).toMatchObject({ state: "stopped" });
  expect(scriptedRecord(instance, "launch")).toHaveLength(1);
});

describe("the idle timer", () => {
  test("suspends a thread that is left alone, and a prompt wakes it in the same conversation", async () => {
    const instance = withAgent({}, { idleTimeout: "300ms" });
    const { key, nativeId } = await instance.start({ agent: "scripted", prompt: "hello" });
    expect(await instance.until(key, "stopped")).toMatchObject({
      stopReason: "suspended",
      capabilities: { attach: true },
    });
    await instance.converse(key, "again");
    expect(scriptedRecord(instance, "prompt")).toMatchObject([{ id: nativeId }, { id: nativeId, text: "again" }]);
  });

  test("spares one that works, waits, is attached, opted out or runs a background command", async () => {
    const instance = withAgent({}, { idleTimeout: "1s" });
    const start = (prompt, params = {}) => instance.start({ agent: "scripted", prompt, ...params });
    const attached = await start("hello");
    await (await instance.connect()).request("terminal/attach", { thread: attached.key });
    const spared = [
      attached,
      await start("slow"),
      await start("permission"),
      await start("background"),
      await start("hi", { keepAwake: true }),
    ];
    await recorded(instance, "turnEnded", 3);

    const last = await start("hello");
    await instance.until(last.key, "stopped");
    const states = await Promise.all(spared.map(async ({ key }) => (await instance.thread(key)).state));
    expect(states).toEqual(["idle", "working", "waiting", "idle", "idle"]);
  });
});
