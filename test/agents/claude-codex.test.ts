import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { spawn } from "node-pty";
import { describe, expect, onTestFinished, test } from "vitest";
import { root } from "../support/instance.ts";
import { gone, processesWith } from "../support/processes.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { pinnedBin, withRealAgent } from "./support/harness.ts";

const soon = { timeout: 60_000, interval: 200 };

describe.each([
  {
    id: "claude",
    resume: ["--resume"],
    inBackground: (command) => ({ name: "Bash", input: { command, run_in_background: true } }),
  },
  {
    id: "codex",
    resume: ["resume", "--no-daemon"],
    inBackground: (cmd) => ({ name: "exec_command", input: { cmd, yield_time_ms: 250 } }),
  },
])("$id", ({ id, resume, inBackground }) => {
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

  test("is answered in a terminal too small for its dialogs", async () => {
    const { instance, model, thread } = await converse(id, { size: { columns: 50, rows: 16 } });
    const run = await thread.send(model.run(`${"echo 1. No; ".repeat(40)}touch approved`));
    expect((await thread.until("waiting")).waitingFor.kind).toBe("permission");
    await thread.call("thread/approve");
    await thread.finished(run);
    expect(existsSync(join(instance.project, "approved"))).toBe(true);

    const question = "Which of these two colours would you like the most for the new logo?";
    const ask = await thread.send(model.ask(question, ["Red", "Green"]));
    await thread.asks(question);
    await thread.call("thread/answer", { text: "Deep purple" });
    await thread.finished(ask);
    expect(model.lastToolResult).toContain("Deep purple");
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

  test("keeps the tabs of a first prompt, and takes one too large for an argument", async () => {
    const { instance, model } = await withRealAgent(id);
    for (const prompt of ["one\ttwo", `${"0123456789 ".repeat(10)}end\n`.repeat(1200).trimEnd()]) {
      const thread = await Conversation.start(instance, { agent: id, prompt });
      await thread.finished(thread.firstPrompt);
      expect(model.turns.at(-1).prompt.includes(prompt)).toBe(true);
      await thread.call("thread/stop");
    }
  });

  test("is suspended once its background command has ended, and wakes on a prompt", async () => {
    const { instance, model } = await withRealAgent(id, { config: { idleTimeout: "2s" } });
    const prompt = model.call(inBackground("sleep 8; touch ended"), "Started");
    const thread = await Conversation.start(instance, { agent: id, yolo: true, prompt });
    expect((await thread.until("stopped")).stopReason).toBe("suspended");
    expect(existsSync(join(instance.project, "ended"))).toBe(true);
    await thread.turn(model.say("Awake"));
    expect(model.turns.at(-1).text).toContain("Started");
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
    await thread.turn(model.call(inBackground("sleep 987")));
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
