import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { spawn } from "node-pty";
import { describe, expect, onTestFinished, test } from "vitest";
import { root } from "../support/instance.ts";
import { gone, processesWith } from "../support/processes.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { pinnedBin, withRealAgent } from "./support/harness.ts";

const soon = { timeout: 60_000, interval: 200 };

describe.each([
  { id: "claude", resume: ["--resume"] },
  { id: "codex", resume: ["resume", "--no-daemon"] },
])("$id", ({ id, resume }) => {
  test("is read from its title and screen when it sends no reports", async () => {
    const { instance, model } = await withRealAgent(id);
    const filter = join(root, "test/agents/support/without-reports.mjs");
    rmSync(join(instance.bin, id));
    instance.write(`bin/${id}`, `#!/bin/sh\nexec node "${filter}" "${join(pinnedBin, id)}" "$@"\n`, 0o700);
    const thread = await Conversation.start(instance, { agent: id });
    expect((await thread.until("idle")).stateSource).toBe("screen");

    await thread.turn(model.say("Quick"));
    const run = await thread.send(model.run("touch approved"));
    expect(await thread.until("waiting")).toMatchObject({ stateSource: "screen", waitingFor: { kind: "permission" } });
    await thread.call("thread/approve");
    await thread.finished(run);
    expect(existsSync(join(instance.project, "approved"))).toBe(true);

    const slow = model.hang();
    const interrupted = await thread.send(slow);
    await model.asked(slow);
    await thread.until("working");
    await thread.call("thread/interrupt");
    expect((await thread.ended(interrupted)).outcome).toBe("cancelled");
    expect(await thread.ended(await thread.send(model.refuse(401)))).toMatchObject({
      outcome: "failed",
      error: expect.stringContaining("401"),
    });
  });

  test("holds prompts while a picker is open, although the agent reports idle", async () => {
    const { model, thread } = await converse(id);
    await thread.send("/model", { raw: true });
    const held = await thread.send(model.say("After the picker"));
    expect(await thread.until("waiting")).toMatchObject({ stateSource: "screen", waitingFor: { kind: "question" } });
    expect(model.turns).toEqual([]);
    await thread.call("thread/deny");
    await thread.finished(held);
  });

  test("tells two threads apart that start at once in one directory", async () => {
    const { instance, model } = await withRealAgent(id);
    const replies = ["Only in the first", "Only in the second"];
    const threads = await Promise.all(
      replies.map((reply) => Conversation.start(instance, { agent: id, prompt: model.say(reply) })),
    );
    for (const thread of threads) await thread.finished(thread.firstPrompt);

    for (const [index, thread] of threads.entries()) {
      await thread.call("thread/restart");
      await thread.turn(model.say("Again"));
      expect(replies.filter((reply) => model.turns.at(-1).text.includes(reply))).toEqual([replies[index]]);
    }
  });

  test("refuses to resume a conversation that is open outside agentd", async () => {
    const { instance, model, thread } = await converse(id);
    await thread.turn(model.say("Mine"));
    const { nativeId } = (await thread.call("thread/stop")).thread;

    const outside = spawn(join(instance.bin, id), [...resume, nativeId], { cwd: instance.project, env: instance.env });
    onTestFinished(() => outside.kill());
    await thread.until(({ external }) => external);
    await expect(thread.call("thread/resume")).rejects.toMatchObject({ code: "THREAD_LIVE_ELSEWHERE" });

    outside.kill();
    await gone(outside.pid);
    await thread.until(({ external }) => !external);
    await thread.turn(model.say("Mine again"));
  });

  test("keeps the thread's model over the configuration's, through a restart", async () => {
    const config = { args: ["--model=from-config"] };
    const { model, thread } = await converse(
      id,
      { model: "from-thread", args: ["--model", "from-thread"] },
      { config },
    );
    await thread.turn(model.say("One"));
    await thread.call("thread/restart");
    await thread.turn(model.say("Two"));
    expect(model.turns.map(({ request }) => request.model)).toEqual(["from-thread", "from-thread"]);
  });

  test("gets a long prompt as it is, with no tags around it", async () => {
    const { model, thread } = await converse(id);
    await thread.turn(model.say("First"));
    const text = Array.from({ length: 30 }, (_, line) => `Line ${line} ${"word ".repeat(line * 3)}end`).join("\n");
    await thread.turn(text);
    expect(model.turns.at(-1).prompt).toBe(text);
  });

  test("names a thread headlessly, with no tools and no trace in its history", async () => {
    const { instance, model } = await withRealAgent(id, { config: { metadata: { enabled: true } } });
    model.aside = ({ prompt }) => ({ content: /\bJSON\b/.test(prompt) ? '{"title":"Named by the model"}' : "Its own" });
    const thread = await Conversation.start(instance, { agent: id, prompt: model.say("Done") });
    await thread.until(({ title }) => title === "Named by the model");
    await thread.finished(thread.firstPrompt);
    expect(model.turns).toHaveLength(1);
    expect(await instance.json(["list", "--all"])).toHaveLength(1);
  });

  test("ends a command that it left running when it is stopped", async () => {
    const { instance, model, thread } = await converse(id, { yolo: true });
    const sleepers = () => processesWith(instance.dir).filter(({ command }) => command.startsWith("sleep 987"));
    const background =
      id === "claude"
        ? { name: "Bash", input: { command: "sleep 987", run_in_background: true } }
        : { name: "exec_command", input: { cmd: "sleep 987", yield_time_ms: 250 } };
    await thread.turn(model.call(background));
    await expect.poll(sleepers, soon).toHaveLength(1);
    await thread.turn(model.say("The queue goes on meanwhile"));
    await thread.call("thread/stop");
    expect(sleepers()).toEqual([]);
  });

  test("does not restart after its folder was refused trust", async () => {
    const { instance } = await withRealAgent(id, { trusted: false });
    const thread = await Conversation.start(instance, { agent: id });
    await thread.asks("Trust");
    await thread.call("thread/deny");
    expect(await thread.until("stopped")).toMatchObject({ restarts: 0, stopReason: "exited" });
  });
});

describe("claude", () => {
  test("asks several questions one by one, and takes several options for one", async () => {
    const { model, thread } = await converse("claude");
    const options = ["Red", "Green", "Blue"].map((label) => ({ label, description: "A colour" }));
    const questions = [
      { question: "Which one?", header: "One", multiSelect: false, options },
      { question: "Which others?", header: "Others", multiSelect: true, options },
    ];
    const prompt = await thread.send(model.call({ name: "AskUserQuestion", input: { questions } }));
    for (const [question, text] of [
      ["Which one?", "2"],
      ["Which others?", "Red, Blue"],
      ["Submit", "1"],
    ]) {
      await thread.call("thread/answer", { request: (await thread.asks(question)).id, text });
    }
    await thread.finished(prompt);
    expect(model.lastToolResult).toMatch(/Which one\?.*Green.*Which others\?.*Red, Blue/s);
  });

  test("approves one edit without allowing the next", async () => {
    const { instance, model, thread } = await converse("claude");
    const write = (name) =>
      model.call({ name: "Write", input: { file_path: join(instance.project, name), content: "1. No\n2. Yes\n" } });
    const first = await thread.send(write("first"));
    await thread.asks("first");
    await thread.call("thread/approve");
    await thread.finished(first);
    expect(readFileSync(join(instance.project, "first"), "utf8")).toBe("1. No\n2. Yes\n");
    await thread.send(write("second"));
    await thread.asks("second");
  });

  test("approves a plan without approving the edits that follow", async () => {
    const { instance, model, thread } = await converse("claude", { args: ["--permission-mode", "plan"] });
    const plan = model.script((step) => {
      // The first call fails, and says where the plan belongs.
      if (step === 1) writeFileSync(/\/\S+\.md/.exec(model.lastToolResult)[0], "1. Think\n2. Write\n");
      return step < 2
        ? { toolCalls: [{ name: "ExitPlanMode", arguments: '{"plan":"Think"}' }] }
        : { content: "Planned" };
    });
    instance.write("home/.claude/plans/.keep", "");
    const planning = await thread.send(plan);
    expect((await thread.until("waiting")).waitingFor.kind).toBe("permission");
    await thread.call("thread/approve");
    await thread.finished(planning);
    await thread.send(
      model.call({ name: "Write", input: { file_path: join(instance.project, "asked"), content: "" } }),
    );
    await thread.asks("asked");
  });

  test("shows the start-up dialogs that it does not report", async () => {
    const { instance, model } = await withRealAgent("claude", {
      env: { ANTHROPIC_API_KEY: "made-up-key-of-some-length" },
    });
    instance.write("home/.claude/settings.json", "{}");
    const thread = await Conversation.start(instance, { agent: "claude", yolo: true, prompt: model.say("Through") });
    for (const summary of ["custom API key", "Bypass Permissions"]) {
      await thread.call("thread/approve", { request: (await thread.asks(summary)).id });
    }
    await thread.finished(thread.firstPrompt);
  });

  test("runs as one of its custom agents, and refuses one that it does not have", async () => {
    const { instance, model } = await withRealAgent("claude");
    instance.write("project/.claude/agents/file.md", "---\nname: poet\ndescription: Rhymes\n---\nAnswer in verse.");
    await expect(instance.start({ agent: "claude", profile: "file" })).rejects.toMatchObject({
      code: "PROFILE_NOT_FOUND",
    });
    const thread = await Conversation.start(instance, { agent: "claude", profile: "poet", prompt: model.say("Roses") });
    await thread.finished(thread.firstPrompt);
    expect(model.turns[0].text).toContain("Answer in verse.");
  });
});

describe("codex", () => {
  test("resumes a conversation that began with a stored key, after the key has gone", async () => {
    const { instance, model } = await withRealAgent("codex");
    const config = readFileSync(join(instance.home, ".codex/config.toml"), "utf8");
    instance.write(
      "home/.codex/config.toml",
      config.replace(/^model_provider =.*/m, `openai_base_url = "${model.url}/v1"`),
    );
    await instance.call("key/set", { agent: "codex", key: "made-up-stored-key" });
    const thread = await Conversation.start(instance, { agent: "codex", prompt: model.say("With the key") });
    await thread.finished(thread.firstPrompt);
    await thread.call("thread/stop");

    await instance.json(["key", "remove", "codex", "--yes"]);
    instance.write("home/.codex/auth.json", JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: "made-up-login" }));
    await thread.turn(model.say("With the login"));
    expect(model.turns.at(-1).text).toContain("With the key");
  });

  test("says which file a patch is for", async () => {
    const { instance, model, thread } = await converse("codex", { args: ["--sandbox", "read-only"] });
    const cmd = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: patched.txt\n+1. No\n*** End Patch\nEOF";
    const prompt = await thread.send(model.call({ name: "exec_command", input: { cmd } }));
    expect((await thread.asks("patched.txt")).kind).toBe("permission");
    await thread.call("thread/approve");
    await thread.finished(prompt);
    expect(existsSync(join(instance.project, "patched.txt"))).toBe(true);
  });

  test("waits for a login at its sign-in screen", async () => {
    const { instance } = await withRealAgent("codex");
    const offline = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n";
    instance.write("home/.codex/config.toml", offline);
    const thread = await Conversation.start(instance, { agent: "codex" });
    expect((await thread.until("waiting")).waitingFor.kind).toBe("auth");
    expect((await thread.send("Hello")).heldBecause).toBe("auth");
  });
});
