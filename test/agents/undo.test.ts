import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { processesWith } from "../support/processes.ts";
import { initRepository } from "../support/repository.ts";
import { acpFacts } from "./support/acp-facts.ts";
import { shared, withRealAgent } from "./support/harness.ts";

const cases = ["claude", "codex"].flatMap((agent) => ["terminal", "acp"].map((transport) => [agent, transport]));

test.each(cases)("%s (%s) edits by shell, and its turn is shown, undone and landed", async (agent, transport) => {
  const { instance, model, setup } = await withRealAgent(agent);
  initRepository(instance);
  const { key, cwd } = await instance.start({ agent, transport, yolo: true, branch: "birds" });
  const up = await instance.until(key, ({ state }) => state !== "starting");
  if (up.waitingFor?.kind === "trust") await instance.call("thread/approve", { thread: key });
  const byShell = (command) =>
    instance.converse(key, model.call((setup.tools.yoloShell ?? setup.tools.shell)(command)));

  await byShell("printf '1\\n2\\n3\\n4\\n5\\n' > birds.txt");
  await byShell("printf 'heron\\n2\\n3\\n4\\n5\\n' > birds.txt; echo stray > stray.txt");
  expect((await instance.json(["diff", key, "--turn", "2"])).files).toMatchObject([
    { path: "birds.txt", status: "modified", added: 1, removed: 1 },
    { path: "stray.txt", status: "added" },
  ]);
  writeFileSync(join(cwd, "birds.txt"), "heron\n2\n3\n4\nmine\n");
  await instance.json(["undo", key, "--yes"]);

  const next = model.say("Noted.");
  await instance.converse(key, next);
  expect((await model.asked(next)).prompt).toContain("has undone the changes");
  await instance.json(["land", key, "--squash"]);
  expect(readFileSync(join(instance.project, "birds.txt"), "utf8")).toBe("1\n2\n3\n4\nmine\n");
  expect(() => readFileSync(join(instance.project, "stray.txt"))).toThrow("ENOENT");
});

const asStep = ({ name, input }) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
const changed = ({ files, meanwhile }) => ({ own: files.map(({ path }) => path), meanwhile });

const everyAgent = [...cases, ...["copilot", "gemini", "opencode"].map((agent) => [agent, "terminal"])];

/** The calls that turn the first line of a file from 1 to "one". Some agents edit only what they have read. */
const firstLineEdits = {
  claude: (file_path) => [
    { name: "Read", input: { file_path } },
    { name: "Edit", input: { file_path, old_string: "1", new_string: "one" } },
  ],
  codex: (path) => [
    {
      name: "exec_command",
      input: {
        cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Update File: ${path}\n@@\n-1\n+one\n 2\n*** End Patch\nEND`,
      },
    },
  ],
  copilot: (path) => [{ name: "edit", input: { path, old_str: "1", new_str: "one" } }],
  gemini: (file_path) => [
    { name: "replace", input: { file_path, old_string: "1", new_string: "one", instruction: "Spell it" } },
  ],
  opencode: (filePath) => [
    { name: "read", input: { filePath } },
    { name: "edit", input: { filePath, oldString: "1", newString: "one" } },
  ],
};

describe.each(everyAgent)("%s (%s)", (agent, transport) => {
  const atWork = shared(async (options) => {
    const world = await withRealAgent(agent, options);
    initRepository(world.instance);
    return { ...world, key: (await world.instance.start({ agent, transport, yolo: true })).key };
  });

  test("is not blamed for what a person edits meanwhile", async () => {
    const { instance, model, setup, key } = await atWork();
    const turn = async (mine, call, pauseMs = 0) => {
      const prompt = model.script(async (step) => {
        if (step > 0) return { content: "Done." };
        instance.write(`project/${mine}`, "mine\n");
        await delay(pauseMs);
        return call ? asStep(call) : { content: "An answer." };
      });
      await instance.converse(key, prompt);
    };

    await turn("beside.txt", acpFacts[agent].write(join(instance.project, "written.txt"), "one"));
    // The command outlasts the margin, so a record that gave the time of its end would lose its file.
    await turn("before.txt", (setup.tools.yoloShell ?? setup.tools.shell)("echo two > shell.txt; sleep 2.5"), 2100);
    await turn("during.txt");
    const turns = [];
    for (const turn of [1, 2, 3]) turns.push(changed(await instance.call("changes/list", { thread: key, turn })));
    expect(turns).toEqual([
      { own: ["written.txt"], meanwhile: ["beside.txt"] },
      { own: ["shell.txt"], meanwhile: ["before.txt"] },
      { own: [], meanwhile: ["during.txt"] },
    ]);
    expect(await instance.json(["undo", key, "--yes"])).toMatchObject({ turn: 2, files: [{ named: false }] });
    expect(await instance.json(["undo", key, "--yes"])).toMatchObject({ turn: 1, files: [{ named: true }] });
  });

  test("is undone without a person's line in the file that it edits", async () => {
    const { instance, model, key } = await atWork();
    const path = instance.write("project/count.txt", "1\n2\n3\n4\n5\n");
    const calls = firstLineEdits[agent](path);
    const prompt = model.script((step) => {
      if (step < calls.length) return asStep(calls[step]);
      appendFileSync(path, "mine\n");
      return { content: "Done." };
    });
    await instance.converse(key, prompt);
    expect(await instance.json(["undo", key, "--yes"])).toMatchObject({
      files: [{ added: 1, removed: 1, named: true }],
      meanwhile: ["count.txt"],
    });
    expect(readFileSync(path, "utf8")).toBe("1\n2\n3\n4\n5\nmine\n");
  });
});

test.each(["terminal", "acp"])("a file that Codex's patch moves (%s) is moved back", async (transport) => {
  const { instance, model } = await withRealAgent("codex");
  const git = initRepository(instance);
  const { key } = await instance.start({ agent: "codex", transport, yolo: true });
  const patch = "*** Begin Patch\n*** Update File: src/main.txt\n*** Move to: moved.txt\n@@\n-one\n+two\n*** End Patch";
  await instance.converse(
    key,
    model.call({ name: "exec_command", input: { cmd: `apply_patch <<'END'\n${patch}\nEND` } }),
  );
  expect((await instance.json(["undo", key, "--yes"])).files).toMatchObject([
    // The record has no text for the new place, so an edit of the person's there could not be told.
    { path: "moved.txt", named: false },
    { path: "src/main.txt", named: true },
  ]);
  expect(git("status --porcelain")).toBe("");
});

test.each(["terminal", "acp"])("what a sub-agent of Claude writes (%s) is undone", async (transport) => {
  const { instance, model } = await withRealAgent("claude");
  const git = initRepository(instance);
  const { key } = await instance.start({ agent: "claude", transport, yolo: true });
  const prompt = model.call(acpFacts.claude.write(join(instance.project, "delegated.txt"), "one"));
  const input = { description: "Write", prompt, subagent_type: "general-purpose", run_in_background: false };
  await instance.converse(key, model.call({ name: "Agent", input }));
  expect(changed(await instance.json(["undo", key, "--yes"]))).toEqual({ own: ["delegated.txt"] });
  expect(git("status --porcelain")).toBe("");
});

const sleeping = (instance, seconds) =>
  processesWith(instance.dir).filter(({ command }) => command.startsWith(`sleep ${seconds} `));

test.each(cases)("%s (%s) is interrupted in a command, which ends and is undone", async (agent, transport) => {
  const { instance, model, setup } = await withRealAgent(agent);
  initRepository(instance);
  // Codex keeps a command only once that has run for a moment.
  const prompt = model.call((setup.tools.yoloShell ?? setup.tools.shell)("echo cut > cut.txt; sleep 1; sleep 600"));
  const { key } = await instance.start({ agent, transport, yolo: true, prompt });
  const sleepers = () => sleeping(instance, 600);
  await vi.waitUntil(() => sleepers().length > 0, { timeout: 120_000 });
  await instance.call("thread/interrupt", { thread: key });
  await expect.poll(sleepers, { timeout: 10_000 }).toEqual([]);
  await instance.until(key, ({ lastTurn }) => lastTurn);
  expect(changed(await instance.json(["undo", key, "--yes"]))).toEqual({ own: ["cut.txt"] });
});

test("an interrupt spares what Codex has left running in an earlier turn", async () => {
  const { instance, model } = await withRealAgent("codex");
  const { key } = await instance.start({ agent: "codex", transport: "acp", yolo: true });
  const server = "while ! test -e go; do sleep 0.1; done; sleep 700; echo";
  await instance.converse(key, model.call({ name: "exec_command", input: { cmd: server, yield_time_ms: 1500 } }));
  const text = model.call({ name: "exec_command", input: { cmd: "touch go; sleep 1; sleep 600" } });
  await instance.call("prompt/send", { thread: key, text });
  await vi.waitUntil(() => sleeping(instance, 600).length > 0, { timeout: 60_000 });
  await instance.call("thread/interrupt", { thread: key });
  expect([sleeping(instance, 600).length, sleeping(instance, 700).length]).toEqual([0, 1]);
});

test.each(["terminal", "acp"])(
  "what Codex's interrupted command writes as it ends (%s) is undone",
  async (transport) => {
    const { instance, model } = await withRealAgent("codex");
    const git = initRepository(instance);
    const cmd = "trap 'sleep 1; echo late >> cut.txt; exit' TERM; echo cut > cut.txt; sleep 1; sleep 600 & wait";
    const prompt = model.call({ name: "exec_command", input: { cmd } });
    const { key } = await instance.start({ agent: "codex", transport, yolo: true, prompt });
    await vi.waitUntil(() => sleeping(instance, 600).length > 0, { timeout: 60_000 });
    await instance.call("thread/interrupt", { thread: key });
    expect(readFileSync(join(instance.project, "cut.txt"), "utf8")).toBe("cut\nlate\n");
    await instance.json(["undo", key, "--yes"]);
    expect(git("status --porcelain")).toBe("");
  },
);
