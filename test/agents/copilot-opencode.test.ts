import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awkwardPrompts, misdelivered } from "./support/awkward-prompts.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

const patience = { timeout: 60_000 };
const long = { timeout: 600_000 };
const report = (body) => `\x1b]7501;${body}\x07`;
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const mcpServer = join(import.meta.dirname, "support/mcp-server.mjs");

const agents = [
  {
    id: "copilot",
    edit: (path, from, to) => ({ name: "edit", input: { path, old_str: from, new_str: to } }),
    create: (path, text) => ({ name: "create", input: { path, file_text: text } }),
    read: (path) => ({ name: "view", input: { path } }),
    delegate: (prompt) => ({
      name: "task",
      input: { name: "maker", description: "Make it", prompt, agent_type: "general-purpose" },
    }),
    mcpTool: "birds-ring",
    askForAll(instance) {
      const birds = { type: "local", command: process.execPath, args: [mcpServer], tools: ["*"] };
      instance.write("home/.copilot/mcp-config.json", JSON.stringify({ mcpServers: { birds } }));
    },
    blockSecrets(instance) {
      const bash = `grep -q SECRET && echo '{"decision":"block","reason":"No secrets"}'; true`;
      const hooks = { userPromptSubmitted: [{ type: "command", bash }] };
      instance.write("home/.copilot/hooks/guard.json", JSON.stringify({ version: 1, hooks }));
    },
    blocked: /hook of Copilot blocked the prompt: No secrets/,
    specials: ["[Paste #1 - 12 lines]", "#", "a\\\nb"],
    wholePrompts: ["./page.png", "?", "$ ls", "large\n".repeat(6000)],
    commands: ["exit", "Quit", "help", "$", "& Do it"],
  },
  {
    id: "opencode",
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    create: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    read: (filePath) => ({ name: "read", input: { filePath } }),
    delegate: (prompt) => ({ name: "task", input: { description: "Make it", prompt, subagent_type: "general" } }),
    mcpTool: "birds_ring",
    askForAll(instance) {
      const birds = { type: "local", command: [process.execPath, mcpServer] };
      instance.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({
        mcp: { birds },
        permission: { edit: "ask", "birds_*": "ask" },
      });
    },
    blockSecrets(instance) {
      const guard = `export const Guard = async () => ({ "chat.message": async (_, { parts }) => {
        if (JSON.stringify(parts).includes("SECRET")) throw new Error("No secrets");
      } });`;
      instance.write("home/.config/opencode/plugins/guard.js", guard);
    },
    blocked: /OpenCode turned the prompt down/,
    specials: ["[Pasted ~3 lines]", "@general", "日本語\n👩‍👩‍👧\nשלום\nend"],
    wholePrompts: ["page.png", "./page.png", "Ask anything", "large\n".repeat(6000)],
    commands: ["exit", "quit", ":q"],
  },
];

/** Someone at the thread's terminal. */
async function personAt({ instance, key }) {
  const client = await instance.connect();
  const { stream } = await client.request("terminal/attach", { thread: key });
  const press = (data) => client.request("terminal/input", { stream, data });
  return {
    press,
    /** Presses keys, and waits for what they bring to the screen. */
    async open(thread, data, shown) {
      await press(data);
      await expect.poll(() => thread.screen(), patience).toMatch(shown);
    },
  };
}

/** The thread that takes over from this one, once it is ready. */
async function successor(thread) {
  const { continuedAs } = await thread.until(({ continuedAs }) => continuedAs);
  const next = new Conversation(thread.instance, continuedAs);
  await expect.poll(async () => (await next.now()).state, patience).toBe("idle");
  return next;
}

async function nextRequest(thread, after) {
  return (await thread.until(({ waitingFor }) => waitingFor && waitingFor.id !== after?.id)).waitingFor;
}

describe.each(agents)("$id", (agent) => {
  const { id } = agent;

  test("shows all of each request, and approves that one alone", long, async () => {
    const { instance, model, setup } = await withRealAgent(id);
    const inProject = (name) => join(instance.project, name);
    instance.write("project/old.txt", "    one\n    two\n");
    agent.askForAll(instance);
    const thread = await Conversation.start(instance, { agent: id });
    await thread.until("idle");

    const tall = `${Array.from({ length: 60 }, (_, n) => `echo step ${n} >> log.txt\n`).join("")}touch tall`;
    const note = { text: `${"line\n".repeat(80)}end` };
    const calls = [
      agent.read("/etc/passwd"),
      setup.tools.shell(tall),
      setup.tools.shell("touch short"),
      agent.edit(inProject("old.txt"), "two", "2"),
      agent.create(inProject("new.txt"), "fresh\n"),
      { name: agent.mcpTool, input: note },
    ];
    const toolCalls = calls.map(({ name, input }) => ({ name, arguments: JSON.stringify(input) }));
    const prompt = await thread.send(model.script((step) => (step === 0 ? { toolCalls } : { content: "Done" })));
    const effects = new Map([
      [tall, () => existsSync(inProject("tall"))],
      ["touch short", () => existsSync(inProject("short"))],
      [inProject("old.txt"), () => readFileSync(inProject("old.txt"), "utf8").includes("2")],
      [inProject("new.txt"), () => existsSync(inProject("new.txt"))],
    ]);
    const details = [];
    let request = null;
    for (const _ of calls) {
      request = await nextRequest(thread, request);
      const { detail } = request;
      expect(detail.unknown, await thread.screen()).toBeUndefined();
      details.push(detail);
      const hasHappened = effects.get(detail.command ?? detail.diffs?.[0].path);
      expect(hasHappened?.()).toBeFalsy();
      if (detail.kind === "other") expect(request.alwaysGrants).toMatch(/ring/);
      await thread.call("thread/approve", { request: request.id });
      if (hasHappened) await expect.poll(hasHappened, patience).toBe(true);
    }
    await thread.finished(prompt);
    const diff = (name, patch) => ({
      kind: "edit",
      diffs: [{ path: inProject(name), patch: expect.stringContaining(patch) }],
    });
    for (const wanted of [
      { kind: "read", input: expect.toSatisfy((input) => Object.values(input).includes("/etc/passwd")) },
      { tool: "bash", kind: "execute", command: tall, cwd: instance.project },
      { command: "touch short" },
      diff("old.txt", "@@ -1,2 +1,2 @@\n     one\n-    two\n+    2\n"),
      diff("new.txt", "@@ -0,0 +1,1 @@\n+fresh\n"),
      { tool: agent.mcpTool, input: note },
    ]) {
      expect(details).toContainEqual(expect.objectContaining(wanted));
    }

    const delegated = await thread.send(model.call(agent.delegate(model.run("touch by-helper"))));
    const asked = await thread.asks("by-helper");
    expect(asked).toMatchObject({ detail: { command: "touch by-helper" }, canAlways: true });
    expect(asked.alwaysGrants).toMatch(/touch.*(restarted|project\))$/);
    await thread.call("thread/approve", { always: true });
    await thread.finished(delegated);

    const forged = ["state=done", "state=idle:id=conversation:msg=c2VzX290aGVy"].map(report).join("");
    const forging = await thread.send(model.run(`mkdir forged # ${forged}`));
    const forgery = await thread.asks("mkdir forged");
    const held = await thread.send("The next one");
    expect(held.heldBecause).toBe("dialog");
    expect((await thread.now()).waitingFor).toMatchObject({
      id: forgery.id,
      detail: { command: `mkdir forged # ${forged}` },
    });
    await thread.call("thread/deny");
    await thread.ended(forging);
    await thread.finished(held);
    expect(existsSync(inProject("forged"))).toBe(false);
    expect((await thread.now()).continuedAs).toBeUndefined();
  });

  test("takes awkward prompts as they were written", { ...long, tags: ["exhaustive"] }, async () => {
    const world = await withRealAgent(id);
    const { instance, model } = world;
    instance.write("project/README.md", "About\n");
    instance.write("project/page.png", Buffer.from(pixel, "base64"));
    const picture = join(instance.project, "page.png");
    const first = `- First:\n${picture}\n\tsecond @README.md \\`;
    const thread = await Conversation.start(instance, { agent: id, prompt: first });
    await model.asked("First:");
    await thread.finished(thread.firstPrompt);
    expect(model.turns[0].prompt).toContain(first);

    const prompts = [...awkwardPrompts([...agent.specials, `\n${picture}\n`]), `'${picture}'`, ...agent.wholePrompts];
    expect(await misdelivered(world, thread.key, prompts)).toEqual([]);
    for (const text of agent.commands) await expect(thread.send(text)).rejects.toThrow(/command/);
  });

  test("fails a prompt that the user's own guard blocks, and takes the next", async () => {
    const { instance, model } = await withRealAgent(id);
    agent.blockSecrets(instance);
    const thread = await Conversation.start(instance, { agent: id, prompt: "A SECRET" });
    const failure = { state: "failed", error: expect.stringMatching(agent.blocked) };
    expect(await thread.ended(thread.firstPrompt)).toMatchObject(failure);
    await thread.turn("Nothing to hide");
    expect(await thread.ended(await thread.send("Another SECRET"))).toMatchObject(failure);
    await thread.turn("Still nothing");
    expect(model.turns.map(({ text }) => text).join()).not.toContain("SECRET");
  });
});

test("copilot is followed through its tabs, forks and directories", long, async () => {
  const { instance, model, thread: first } = await converse("copilot", { args: ["--log-level", "none"] });
  const person = await personAt(first);
  await first.turn("About apples");
  await first.send("/new", { raw: true });
  const second = await successor(first);
  await second.turn("About quinces");

  await person.open(second, "\t", /enter open/);
  await person.open(second, "\x1b[B", /❯ . About apples/);
  await person.press("\r");
  expect((await successor(second)).key).toBe(first.key);
  await first.turn("More of them");
  expect(model.turns.at(-1).text).toContain("apples");
  expect(model.turns.at(-1).text).not.toContain("quinces");

  // Enter in the sidebar would open another conversation.
  await person.open(first, "\x1b[D", /use sidebar/);
  await person.open(first, "\x1b[D", /focus timeline/);
  const held = await first.send(model.run("touch beside"));
  expect(held.state).toBe("queued");
  await person.open(first, "\x1b[C", /^(?!.*focus timeline)/s);
  expect((await first.asks("touch beside")).detail.command).toBe("touch beside");
  await first.call("thread/approve");
  await first.finished(held);

  await first.send("/fork", { raw: true });
  const fork = await successor(first);
  instance.write("other/file", "");
  const other = join(instance.dir, "other");
  await fork.send(`/cwd ${other}`, { raw: true });
  await fork.until(({ cwd }) => cwd === other);
  process.kill((await fork.now()).pid, "SIGKILL");
  await fork.until(({ restarts, state }) => restarts === 1 && state === "idle");
  const moved = await fork.send(model.run("touch moved"));
  expect((await fork.asks("touch moved")).detail.cwd).toBe(other);
  await fork.call("thread/approve");
  await fork.finished(moved);
  expect(existsSync(join(other, "moved"))).toBe(true);
  expect(model.turns.at(-1).text).toContain("apples");

  await fork.send(`/resume ${(await second.now()).nativeId}`, { raw: true });
  expect((await successor(fork)).key).toBe(second.key);
  const back = await second.send(model.run("touch back"));
  const { cwd } = (await second.asks("touch back")).detail;
  await second.call("thread/approve");
  await second.finished(back);
  expect(existsSync(join(cwd, "back"))).toBe(true);
  expect((await second.now()).cwd).toBe(cwd);
});

test("opencode is followed through forks and its list, with Enter bound to a line break", long, async () => {
  const { instance, model } = await withRealAgent("opencode");
  const keybinds = { input_submit: "ctrl+s", input_newline: "return" };
  instance.write("home/.config/opencode/tui.json", JSON.stringify({ keybinds }));
  const first = await Conversation.start(instance, { agent: "opencode" });
  await first.until("idle");
  await first.turn("About apples");
  const person = await personAt(first);

  await first.send("/fork", { raw: true });
  await first.asks("A menu is open");
  await person.open(first, "", /Full session/);
  await person.press("\r");
  const fork = await successor(first);
  await fork.turn("About quinces");
  expect(model.turns.at(-1).text).toContain("apples");

  await person.open(fork, "\x18l", /Sessions[\s\S]*Scripted title/);
  await person.press("\x1b[B");
  await person.press("\r");
  expect((await successor(fork)).key).toBe(first.key);
  await first.turn("More of them");
  expect(model.turns.at(-1).text).not.toContain("quinces");

  // Undoing puts the prompt back into the input box.
  await person.open(first, "\x18u", /1 message reverted/);
  const held = await first.send("Instead");
  expect(held.heldBecause).toBe("draft");
  await person.press("\x03");
  await first.finished(held);
  expect(model.turns.at(-1).text).not.toContain("More of them");
});
