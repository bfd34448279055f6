import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { createInstance } from "../support/instance.ts";
import { gone } from "../support/processes.ts";
import { converse, scriptedAcpAgent } from "../support/scripted-acp.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 45_000 });

test("events, a mirror and a conversation go on across a crash, with no gap or double", async () => {
  const instance = createInstance({ agents: [scriptedAcpAgent()] });
  const [client, rival] = await Promise.all([instance.connect(), instance.connect()]);
  expect(rival.daemon.pid).toBe(client.daemon.pid);
  const mirror = await client.mirror();
  const { key } = await instance.start({ agent: "scripted", transport: "acp" });
  const events = client.events({ since: 0 });
  const conversation = client.conversation(key);
  const received = [(await events.next()).value];
  expect((await conversation.next()).value).toEqual([{ op: "reset", items: [] }]);

  const back = new Promise((resolve) => client.onReconnect(resolve));
  await instance.killDaemon();
  await back;
  await converse(instance, key, "hello");
  await client.request("thread/rename", { thread: key, title: "after" });

  const stored = await instance.events();
  for await (const event of events) if (received.push(event) === stored.length) break;
  expect(received).toEqual(stored);
  await eventually(() => expect(mirror.threads.get(key).title).toBe("after"));
  expect(mirror.agents.get("scripted").name).toBe("Scripted");
  const [reset] = (await conversation.next()).value;
  expect(reset.items.map(({ text }) => text)).toEqual(["hello", "echo: hello"]);

  await client.request("thread/delete", { thread: key });
  await eventually(() => expect(mirror.threads.size).toBe(0));
});

test("a daemon that was stopped on purpose is waited for, not started", async () => {
  const instance = createInstance();
  const starts = instance.write("starts", "");
  await instance.call("daemon/status");
  const client = await instance.connect({ daemonCommand: ["sh", "-c", `echo started >> ${starts}`] });
  await client.request("daemon/stop");
  await gone(client.daemon.pid);
  await eventually(() => expect(client.connected).toBe(false));

  const status = client.request("daemon/status");
  const { pid } = await instance.call("daemon/status");
  expect(await status).toMatchObject({ pid });
  expect(readFileSync(starts, "utf8")).toBe("");
});
