import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentctl, createInstance } from "../support/instance.ts";
import { ctlInTerminal } from "../support/pty.ts";
import { recorded, scriptedAgent } from "../support/scripted.ts";

const secret = "made-up-key-0123wxyz";
const keyed = { keyVariable: "MY_KEY", keyUrl: "https://example.com/keys" };
/** Its prompt is a script, which can show what the agent was given. */
const scriptRunner = (id, fields = {}) => ({ id, commandTemplate: "sh -c {{prompt}}", ...fields });

async function keySeenBy(instance, agent) {
  const { key } = await instance.start({ agent, prompt: 'printf %s "$MY_KEY" > seen' });
  await instance.until(key, "stopped");
  return readFileSync(join(instance.project, "seen"), "utf8");
}

test("a key reaches its own agent only, also after a restart, and shows only its end", async () => {
  const instance = createInstance({ agents: [scriptRunner("owner", keyed), scriptRunner("other", keyed)] });
  expect((await instance.ctl(["key", "set", "owner"], { input: `${secret}\r\n` })).code).toBe(0);
  await instance.killDaemon();
  expect(await keySeenBy(instance, "owner")).toBe(secret);
  expect(await keySeenBy(instance, "other")).toBe("");

  const prompt = `node ${agentctl} new -d -a other 'printf "[%s]" "$MY_KEY" > seen'`;
  await instance.start({ agent: "owner", prompt });
  await instance.event(({ thread }) => thread?.firstPrompt?.startsWith('printf "[') && thread.state === "stopped");
  expect(readFileSync(join(instance.project, "seen"), "utf8")).toBe("[]");

  const { stdout } = await instance.ctl(["key", "list"]);
  expect(stdout).toMatch(/^owner +Connected …wxyz.*\n +https:\/\/example\.com\/keys$/m);
  expect(stdout).toMatch(/^other +Not configured/m);
});

test("a key that a terminal agent prints is in no text or file of agentd's", async () => {
  const activityPatterns = { askingPatterns: ["Use"], readyPatterns: ["> "] };
  const instance = createInstance({ agents: [scriptRunner("owner", { ...keyed, activityPatterns })] });
  await instance.call("key/set", { agent: "owner", key: secret });
  const prompt = 'printf "Use $MY_KEY? "; read _; while printf "> "; read line; do echo "$line $MY_KEY"; done';
  const { key } = await instance.start({ agent: "owner", prompt });
  await instance.until(key, "waiting");
  await instance.ctl(["answer", key, "yes"]);

  expect((await instance.ctl(["send", key, "hello", "--wait"])).stdout).toBe("hello [redacted]\n");
  for (const options of [[], ["--screen"]]) {
    expect((await instance.ctl(["logs", key, ...options])).stdout).toContain("Use [redacted]? yes");
  }
  expect(instance.filesHolding(secret)).toEqual([]);
});

test("a new key revives a blocked thread, and removing it asks first and stops that thread", async () => {
  const instance = createInstance({ agents: [scriptedAgent(keyed)] });
  const keyless = await instance.start({ agent: "scripted", prompt: "hello" });
  const blocked = await instance.start({ agent: "scripted", prompt: "auth" });
  await instance.until(blocked.key, ({ waitingFor }) => waitingFor?.kind === "auth");

  const terminal = ctlInTerminal(instance, ["key", "set", "scripted"]);
  await terminal.sees("(hidden)");
  terminal.type(`${secret}x\x7f\r`);
  await terminal.sees(/\(…wxyz\).*Restarted/s);
  expect(terminal.output).not.toContain("made-up");
  expect((await recorded(instance, "launch", 3))[2]).toMatchObject({ mode: "resume", id: blocked.nativeId });

  const unconfirmed = await instance.ctl(["key", "remove", "scripted"]);
  expect(unconfirmed).toMatchObject({ code: 5, stderr: expect.stringContaining(`stops ${blocked.key}.`) });
  expect((await instance.json(["key", "remove", "scripted", "--yes"])).stopped).toEqual([blocked.key]);
  expect((await instance.thread(blocked.key)).state).toBe("stopped");
  expect((await instance.thread(keyless.key)).state).not.toBe("stopped");
});

test("bad input keeps the old key, and a lost master key is reported", async () => {
  const instance = createInstance({ agents: [scriptRunner("owner", keyed), scriptRunner("plain")] });
  const set = (agent, key) => instance.call("key/set", { agent, key });
  await set("owner", secret);
  await expect(set("owner", "two words")).rejects.toMatchObject({ code: "INVALID_PARAMS" });
  await expect(set("plain", secret)).rejects.toThrow("--key-variable");
  await expect(instance.call("key/remove", { agent: "plain" })).rejects.toMatchObject({ code: "KEY_NOT_FOUND" });
  expect(await instance.call("key/list", { agent: "owner" })).toMatchObject({ keys: [{ last4: "wxyz" }] });

  await instance.killDaemon();
  rmSync(join(instance.state, "master.key"));
  const lost = { keys: [{ connected: false }], warnings: [{ code: "KEY_UNREADABLE" }] };
  expect(await instance.call("key/list", { agent: "owner" })).toMatchObject(lost);
  await set("owner", "another-made-up-key");
  expect(await keySeenBy(instance, "owner")).toBe("another-made-up-key");
});
