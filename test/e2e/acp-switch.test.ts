import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../support/processes.ts";
import { scriptedAgent, scriptedRecord } from "../support/scripted.ts";
import {
  acpInstance,
  conversationOf,
  converse,
  idleThread,
  promptEnded,
  provoke,
  scriptedAcpAgent,
} from "../support/scripted-acp.ts";

test("a conversation moves between the terminal and ACP, one process at a time", async () => {
  const instance = acpInstance();
  const { key, nativeId } = await instance.start({ transport: "terminal", prompt: "first" });
  await converse(instance, key, "fail");
  await converse(instance, key, "third");
  const { pid } = await instance.until(key, "idle");

  expect(await instance.json(["switch", key, "--to", "acp"])).toMatchObject({ key, nativeId, transport: "acp" });
  expect(isAlive(pid)).toBe(false);
  expect(await converse(instance, key, "history")).toMatchObject({ reply: "prompts so far: 4" });
  const texts = (await conversationOf(instance, key)).map(({ text }) => text);
  expect(texts).toEqual(["first", "echo: first", "fail", "third", "echo: third", "history", "prompts so far: 4"]);

  expect(await instance.json(["switch", key, "--to", "terminal"])).toMatchObject({ key, transport: "terminal" });
  await converse(instance, key, "last");
  expect(scriptedRecord(instance, "prompt").map(({ id }) => id)).toEqual(Array(5).fill(nativeId));

  await instance.json(["switch", key, "--to", "acp"]);
  await converse(instance, key, "again");
  await instance.json(["switch", key, "--to", "terminal"]);
  await converse(instance, key, "finally");
  const later = (await conversationOf(instance, key)).slice(texts.length).map(({ text }) => text);
  const [between, after] = ["last", "finally"].map((word) => expect.stringContaining(`echo: ${word}`));
  expect(later).toEqual([between, "again", "echo: again", after]);
  expect(later.join()).not.toContain("The agent was started again");
  await instance.json(["switch", key, "--to", "acp"]);
  expect(await instance.json(["search", "finally"])).toMatchObject([{ thread: { key } }]);
});

test("in mid-turn a switch is refused, waits, or interrupts, as asked", async () => {
  const instance = acpInstance();
  const thread = await idleThread(instance);
  const switchTo = (to, whenBusy?) =>
    instance.call("thread/switchTransport", { thread, to, whenBusy, env: instance.env });
  const work = async (text) => {
    const { prompt } = await instance.call("prompt/send", { thread, text });
    await instance.until(thread, "working");
    return prompt.id;
  };

  const awaited = await work(`until ${join(instance.dir, "done")}`);
  await expect(switchTo("terminal")).rejects.toMatchObject({ code: "THREAD_BUSY" });
  const switched = switchTo("terminal", "wait");
  expect(await instance.thread(thread)).toMatchObject({ transport: "acp", state: "working" });
  instance.write("done", "");
  expect((await switched).thread.transport).toBe("terminal");
  expect(await promptEnded(instance, awaited)).toMatchObject({ state: "finished" });

  const interrupted = await work("slow");
  expect((await switchTo("acp", "interrupt")).thread.transport).toBe("acp");
  expect(await promptEnded(instance, interrupted)).toMatchObject({ state: "cancelled" });
});

test("a switch that fails is rolled back, and one to a missing transport is refused", async () => {
  const instance = acpInstance({ acpFlags: "--invalid initialize", agents: [scriptedAgent({ id: "tui" })] });
  const switchToAcp = (thread) => instance.call("thread/switchTransport", { thread, to: "acp", env: instance.env });
  const key = await idleThread(instance, { transport: "terminal", prompt: "nothing" });
  await converse(instance, key, "first");

  await expect(switchToAcp(key)).rejects.toMatchObject({
    code: "SWITCH_FAILED",
    message: expect.stringContaining("protocol version"),
  });
  await converse(instance, key, "second");
  expect(await instance.thread(key)).toMatchObject({ transport: "terminal", restarts: 0 });
  expect(new Set(scriptedRecord(instance, "prompt").map(({ id }) => id)).size).toBe(1);

  const tui = await idleThread(instance, { agent: "tui", transport: "terminal", prompt: "nothing" });
  await expect(switchToAcp(tui)).rejects.toMatchObject({ code: "UNSUPPORTED" });
});

test("a mode or model that the terminal cannot be given refuses the switch, and the agent runs on", async () => {
  const instance = acpInstance();
  const thread = await idleThread(instance, { mode: "plan", model: "large" });
  const { pid } = await instance.thread(thread);
  await converse(instance, thread, "first");
  const toTerminal = () => instance.call("thread/switchTransport", { thread, to: "terminal", env: instance.env });

  await expect(toTerminal()).rejects.toThrow("agentctl mode THREAD ask");
  await instance.call("thread/setMode", { thread, mode: "ask" });
  await expect(toTerminal()).rejects.toThrow("agentctl model THREAD small");
  expect(await instance.thread(thread)).toMatchObject({ pid, transport: "acp", state: "idle" });
  await instance.call("thread/setModel", { thread, model: "small" });
  expect((await toTerminal()).thread.transport).toBe("terminal");
});

test("a thread with a mode does not fall back to a terminal that lacks it", async () => {
  const instance = acpInstance({ acpFlags: "--invalid initialize" });
  const { key } = await instance.start({ mode: "plan", prompt: "edit" });
  expect((await instance.until(key, "failed")).exit.reason).toContain('cannot be given the mode "plan"');
  expect(scriptedRecord(instance, "prompt")).toEqual([]);

  const missing = acpInstance({ acpCommand: "no-such-adapter" });
  await expect(missing.start({ mode: "plan", prompt: "edit" })).rejects.toThrow(/no-such-adapter.*the mode "plan"/);
  expect(await missing.json(["list", "--all"])).toEqual([]);
});

test("a model that cannot be set holds the prompt until the user has chosen one", async () => {
  const instance = acpInstance();
  const params = { cwd: instance.project, env: instance.env, prompt: "settings", model: "lrage" };
  const { thread, prompt } = await instance.call("thread/start", params);
  expect((await instance.until(thread.key, "waiting")).waitingFor.options).toEqual(["small", "large"]);
  await instance.call("thread/answer", { thread: thread.key, text: "2" });
  expect(await promptEnded(instance, prompt.id)).toMatchObject({ reply: "ask large" });
  expect(await instance.thread(thread.key)).toMatchObject({ model: "large" });
});

test("another agent takes over a read-only thread only if it can be held to that", async () => {
  const instance = acpInstance({ agents: [scriptedAcpAgent({ id: "other" }), scriptedAgent({ id: "tui" })] });
  const thread = await idleThread(instance, { mode: "plan" });
  const switchTo = (agent) =>
    instance.call("thread/switchAgent", { thread, agent, prompt: "settings", env: instance.env });
  await expect(switchTo("tui")).rejects.toThrow("may only read");
  expect(await promptEnded(instance, (await switchTo("other")).prompt.id)).toMatchObject({ reply: "plan small" });
});

test("switching agents cancels the running tool and starts a fresh thread in the same directory", async () => {
  const instance = acpInstance({ agents: [scriptedAcpAgent({ id: "other" })] });
  const thread = await idleThread(instance);
  await provoke(instance, thread, "permission rm x");

  const fresh = await instance.json(["switch", thread, "--agent", "other"]);
  expect(fresh).toMatchObject({ agent: "other", cwd: instance.project });
  expect(await instance.thread(thread)).toMatchObject({ state: "stopped", lastTurn: { outcome: "cancelled" } });
  expect((await conversationOf(instance, thread)).at(-1)).toMatchObject({ kind: "tool", status: "cancelled" });
  expect(await converse(instance, fresh.key, "history")).toMatchObject({ reply: "prompts so far: 1" });
});

test("a terminal thread switches to a custom agent: over ACP, or in the terminal with a prompt", async () => {
  const instance = acpInstance({ agents: [scriptedAcpAgent({ id: "other" })] });
  const switched = async (...prompt) => {
    const key = await idleThread(instance, { transport: "terminal", prompt: "nothing" });
    return instance.json(["switch", key, "--agent", "other", ...prompt]);
  };
  expect(await switched()).toMatchObject({ agent: "other", transport: "acp" });
  expect(await switched("take over")).toMatchObject({ agent: "other", transport: "terminal", title: "take over" });
});
