import { lstatSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { recorded, scriptedAgent } from "../support/scripted.ts";

const mine = { id: "mine", name: "Mine", commandTemplate: "mine {{prompt}}" };
const agentOf = async (instance, agent) => (await instance.call("agent/get", { agent })).agent;
const notice = (instance, text) =>
  instance.event(({ type, message }) => type === "daemon.notice" && message.includes(text));

test("an agent is added, changed and removed, and every client hears of it", async () => {
  const instance = createInstance();
  const flags = ["--command", "cat {{prompt}}", "--continue", "cat", "--asking", "> ", "--env", "A=1", "--env", "B=2"];
  expect(await instance.json(["agent", "add", "My Agent", ...flags])).toMatchObject({
    id: "my-agent",
    isBuiltIn: false,
    capabilities: { supportsContinue: true, supportsActivityDetection: true, supportsHeadlessMode: false },
  });

  const changed = await instance.json(["agent", "edit", "my-agent", "--continue", "", "--unset-env", "A"]);
  expect(changed.capabilities).toMatchObject({ supportsContinue: false, supportsActivityDetection: true });
  expect(changed.env).toEqual({ B: "2" });

  const refused = await instance.ctl(["agent", "edit", "my-agent", "--command", "cat"]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("must contain {{prompt}}") });
  await expect(instance.call("agent/add", { definition: changed })).rejects.toMatchObject({ code: "AGENT_EXISTS" });

  await instance.json(["agent", "remove", "my-agent"]);
  const events = (await instance.events()).filter(({ type }) => type.startsWith("agent."));
  expect(events.map(({ type }) => type)).toEqual(["agent.created", "agent.updated", "agent.deleted"]);
});

test("presets and files are added, and the list says what the caller has installed", async () => {
  const instance = createInstance();
  instance.write("bin/aider", "#!/bin/sh\necho aider 0.86.1\n", 0o755);
  instance.write("bin/mine", `#!/bin/sh\ntouch ${instance.dir}/ran\n`, 0o755);
  await instance.json(["agent", "add", "aider"]);
  await instance.call("agent/add", { preset: "Continue.dev" });
  await instance.json(["agent", "add", "-f", "-"], { input: `\ufeff// mine\r\n${JSON.stringify(mine)}` });

  const { stdout } = await instance.ctl(["agent", "list"]);
  expect(stdout).toMatch(/^aider +Aider +custom +✓ 0\.86\.1 +AI pair/m);
  expect(stdout).toMatch(/^continue-dev +Continue\.dev +custom +✗ no/m);
  expect(stdout).toMatch(/^aider +✓ +✗ +✓ +✓ +✗/m);
  expect(stdout).toMatch(/^mine +Mine +custom +✓ yes/m);
  expect(lstatSync(join(instance.dir, "ran"), { throwIfNoEntry: false })).toBeUndefined();
});

test("a built-in takes arguments, variables and an executable, and nothing else", async () => {
  const instance = createInstance();
  const executable = instance.write("wrapper", '#!/bin/sh\necho "$GREETING $*" > said\n', 0o755);
  await instance.call("agent/update", {
    agent: "shell",
    changes: { executable, args: ["you"], env: { GREETING: "hi" } },
  });
  await instance.until((await instance.start({ agent: "shell" })).key, "stopped");
  expect(readFileSync(join(instance.project, "said"), "utf8")).toBe("hi you\n");

  const changes = { commandTemplate: "x {{prompt}}" };
  await expect(instance.call("agent/update", { agent: "shell", changes })).rejects.toThrow("is built in");
  await expect(instance.call("agent/remove", { agent: "shell" })).rejects.toMatchObject({ code: "AGENT_BUILT_IN" });
});

test("a template gets its prompt and directory as text, and the agent stays while it is in use", async () => {
  const instance = createInstance({ agents: [scriptedAgent()] });
  const prompt = 'it\'s "$(touch planted)" `id` {{cwd}}';
  await expect(instance.start({ agent: "scripted" })).rejects.toMatchObject({ code: "PROMPT_REQUIRED" });
  const { key } = await instance.start({ agent: "scripted", prompt });
  expect(await recorded(instance, "prompt")).toMatchObject([{ text: prompt }]);

  const removal = instance.call("agent/remove", { agent: "scripted" });
  await expect(removal).rejects.toMatchObject({ code: "AGENT_IN_USE", message: expect.stringContaining(key) });

  instance.write("state/agents.json", "[]");
  await notice(instance, key);
  expect((await agentOf(instance, "scripted")).id).toBe("scripted");
  await instance.call("thread/stop", { thread: key });
  await instance.event(({ type }) => type === "agent.deleted");
});

test("agents.json reloads live, and a broken one keeps the last good state, even across a restart", async () => {
  const instance = createInstance();
  const file = join(instance.state, "agents.json");
  await instance.call("daemon/status");
  renameSync(instance.write("draft", JSON.stringify([mine])), file);
  const { agent } = await instance.event(({ type }) => type === "agent.created");

  const broken = '[\n{"id": "mine"\n"name": "x"}]';
  writeFileSync(file, broken);
  await notice(instance, "agents.json, line 3");
  await instance.killDaemon();
  expect(await agentOf(instance, "mine")).toMatchObject(agent);
  await expect(instance.call("agent/add", { preset: "aider" })).rejects.toMatchObject({ code: "CONFIG_INVALID" });
  expect(readFileSync(file, "utf8")).toBe(broken);

  const oneBad = [
    { ...mine, commandTemplate: "x" },
    { ...mine, id: "other" },
  ];
  writeFileSync(file, JSON.stringify(oneBad, null, 1));
  await notice(instance, "line 5: Command template must contain {{prompt}} placeholder");
  expect(await agentOf(instance, "mine")).toMatchObject(mine);
  expect((await agentOf(instance, "other")).id).toBe("other");

  await instance.call("agent/update", { agent: "mine", changes: { commandTemplate: "x {{prompt}}" } });
  expect((await instance.call("agent/list")).warnings).toBeUndefined();
});

test("a linked agents.json is followed, and stays a link with its comments", async () => {
  const instance = createInstance();
  const target = instance.write("dotfiles/agents.json", "[]");
  symlinkSync(target, join(instance.state, "agents.json"));
  await instance.call("daemon/status");
  writeFileSync(target, `// kept\n[${JSON.stringify(mine)},]`);
  await instance.event(({ type }) => type === "agent.created");

  await instance.call("agent/add", { preset: "cline" });
  expect(lstatSync(join(instance.state, "agents.json")).isSymbolicLink()).toBe(true);
  expect(readFileSync(target, "utf8")).toMatch(/^\/\/ kept\n.*"mine".*"cline"/s);
});

test("config.json reloads live, and a broken one keeps the last good settings", async () => {
  const instance = createInstance({ agents: [scriptedAgent()] });
  await instance.call("daemon/status");
  instance.write("state/config.json", '{"defaultAgent": "scripted", "idleTimout": "1h"}');
  await notice(instance, 'Did you mean "idleTimeout"?');
  instance.write("state/config.json", '{\n"defaultAgent": shell}');
  await notice(instance, "config.json, line 2");
  await instance.killDaemon();
  expect((await instance.start({ prompt: "hello", title: "t" })).agent).toBe("scripted");
});
