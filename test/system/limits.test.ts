import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { limits } from "@agentd/protocol";
import { encodeFrame, FrameDecoder } from "@agentd/protocol/wire";
import { describe, expect, onTestFinished, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { testNeeding } from "../support/needs.ts";
import { scriptedAgent, scriptedRecord } from "../support/scripted.ts";

const sleeper = { id: "sleeper", name: "Sleeper", commandTemplate: ": {{prompt}}; exec sleep 900" };

/** A daemon that dies if its heap outgrows 128 MB, with a client that would notice. */
async function capped() {
  const instance = createInstance({ agents: [scriptedAgent(), sleeper] });
  const client = await instance.connect({
    reconnect: false,
    env: { ...instance.env, NODE_OPTIONS: "--max-old-space-size=128" },
  });
  const start = async (prompt, params = {}) =>
    (
      await client.request("thread/start", {
        cwd: instance.project,
        env: instance.env,
        agent: "scripted",
        prompt,
        ...params,
      })
    ).thread;
  return { instance, client, start, socket: (await client.request("daemon/status")).socket };
}

const refused = (code, number) => ({ code, message: expect.stringContaining(String(number)) });
const request = (id, method, params = {}) => JSON.stringify({ jsonrpc: "2.0", id, method, params });

function rawClient(path) {
  const socket = connect(path).on("error", () => {});
  onTestFinished(() => socket.destroy());
  return socket;
}

async function* messagesOf(socket) {
  const decoder = new FrameDecoder();
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    decoder.push(chunk);
    for (let body = decoder.next(); body; body = decoder.next()) yield JSON.parse(body);
  }
}

async function replyTo(socket, bytes) {
  socket.write(bytes);
  for await (const message of messagesOf(socket)) return message;
}

describe("each limit holds at its number and refuses one more", () => {
  test("a message", async () => {
    const { socket } = await capped();
    const padded = (padding) => request(1, "initialize", { padding });
    const largest = padded("x".repeat(limits.messageBytes - padded("").length));
    expect(await replyTo(rawClient(socket), encodeFrame(largest))).toHaveProperty("result.pid");
    const { error } = await replyTo(rawClient(socket), `Content-Length: ${limits.messageBytes + 1}\r\n\r\n`);
    expect({ ...error, ...error.data }).toMatchObject(refused("MESSAGE_TOO_LARGE", limits.messageBytes));
  });

  test("a prompt, typed or in a variable", async () => {
    const { instance, client, start } = await capped();
    const [first, typed] = ["é".repeat(limits.argumentPromptBytes / 2), "é".repeat(limits.promptBytes / 2)];
    await expect(start(`${first}x`)).rejects.toMatchObject(refused("PROMPT_TOO_LARGE", limits.argumentPromptBytes));
    const { key } = await start(first);
    const send = (text) => client.request("prompt/send", { thread: key, text });
    await expect(send(`${typed}x`)).rejects.toMatchObject(refused("PROMPT_TOO_LARGE", limits.promptBytes));
    expect(await instance.ended((await send(typed)).prompt)).toMatchObject({ state: "finished" });
    expect(scriptedRecord(instance, "prompt").map(({ text }) => [first, typed].indexOf(text))).toEqual([0, 1]);
  });

  test("a queue, which is not held in memory", async () => {
    const { instance, client, start } = await capped();
    const { key } = await start("slow");
    await instance.until(key, "working");
    const send = () => client.request("prompt/send", { thread: key, text: "x".repeat(200_000) });
    for (let count = 0; count < limits.queuedPrompts; count++) await send();
    await expect(send()).rejects.toMatchObject(refused("LIMIT_REACHED", limits.queuedPrompts));
    expect((await client.request("prompt/remove", { thread: key })).prompts).toHaveLength(limits.queuedPrompts);
  });

  test("clients", async () => {
    const { socket } = await capped();
    const greet = () => replyTo(rawClient(socket), encodeFrame(request(1, "initialize")));
    for (let count = 1; count < limits.clients; count++) expect(await greet()).toHaveProperty("result");
    const { error } = await greet();
    expect({ ...error, ...error.data }).toMatchObject(refused("LIMIT_REACHED", limits.clients));
  });

  test("a terminal", async () => {
    const { instance, client, start } = await capped();
    const size = { columns: limits.terminalColumns, rows: limits.terminalRows };
    await expect(start("size", { size: { ...size, columns: 1001 } })).rejects.toMatchObject(
      refused("INVALID_PARAMS", 1000),
    );
    await expect(start("size", { size: { ...size, rows: 501 } })).rejects.toMatchObject(refused("INVALID_PARAMS", 500));
    const { key } = await start("size", { size });
    await instance.until(key, (thread) => thread.lastTurn);
    expect((await client.request("terminal/screen", { thread: key })).text).toContain("size 1000x500");
  });

  test("live threads", { timeout: 900_000, tags: ["exhaustive"] }, async () => {
    const { client, start } = await capped();
    const sleep = () => start("sleep", { agent: "sleeper" });
    for (let count = 0; count < limits.liveThreads; count += 4) await Promise.all([sleep(), sleep(), sleep(), sleep()]);
    await expect(sleep()).rejects.toMatchObject(refused("LIMIT_REACHED", limits.liveThreads));
    const { threads } = await client.request("thread/list", { scope: "live" });
    expect(new Set(threads.map(({ pid }) => pid)).size).toBe(limits.liveThreads);
    await client.request("daemon/stop", { all: true });
  });
});

describe("a client that misbehaves costs bounded memory, and the others are served", () => {
  test("when it floods requests and reads no reply", async () => {
    const { client, socket } = await capped();
    const flooder = rawClient(socket).pause();
    // The replies would come to more than a gigabyte.
    flooder.write(Array.from({ length: 300_000 }, (_, id) => encodeFrame(request(id, "agent/list"))).join(""));
    for (let count = 0; count < 2000; count++) await client.request("daemon/status");
    expect(flooder.writableLength).toBeGreaterThan(0);
  });

  test("when it stops reading events, of which only so many are kept", { timeout: 300_000 }, async () => {
    const { instance, client, start, socket } = await capped();
    const { key } = await start("hello");
    await client.request("thread/stop", { thread: key });
    const subscribe = async () => {
      const subscriber = rawClient(socket);
      subscriber.write(encodeFrame(request(1, "events/subscribe")));
      await once(subscriber, "readable");
      return subscriber;
    };
    const rename = async (count) => {
      for (let n = 0; n < count; n++)
        await client.request("thread/rename", { thread: key, title: `${n} ${"x".repeat(500)}` });
    };
    const [late, lost] = [await subscribe(), await subscribe()];

    await rename(5000);
    const latest = await instance.seq();
    let expected: number | undefined;
    for await (const { result, params } of messagesOf(late)) {
      if (result) expected = result.seq;
      else expect(params.seq).toBe(++expected);
      if (expected === latest) break;
    }

    await rename(25_000);
    const told = [];
    for await (const { error } of messagesOf(lost)) if (error) told.push(error.message);
    expect(told).toEqual([expect.stringContaining("too far behind")]);
    expect(await client.request("events/subscribe", { since: 0 })).toMatchObject({ tooOld: true });
    const tooEarly = (await instance.seq()) - 20_501;
    expect(await client.request("events/subscribe", { since: tooEarly })).toMatchObject({ tooOld: true });
    // At least two of these events fit on a page, and a megabyte is for the other tables.
    expect(statSync(join(instance.state, "db/agentd.db")).size).toBeLessThan(20_500 * 2048 + 2 ** 20);
  });

  testNeeding(process.platform === "linux", "Linux, for /proc")(
    "when it stops reading a flooding terminal",
    async () => {
      const { instance, client, start, socket } = await capped();
      const { key } = await start("hello");
      const viewer = rawClient(socket);
      viewer.write(encodeFrame(request(1, "terminal/attach", { thread: key })));
      await once(viewer, "readable");
      expect(await instance.converse(key, "flood 300")).toMatchObject({ state: "finished" });
      const { pid } = await client.request("daemon/status");
      expect(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1])).toBeLessThan(250_000);
    },
  );
});
